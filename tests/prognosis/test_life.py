import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise.prognosis.ranking import rank_indicators


def fleet(count=8, seed=0, signal=1.0):
    """`wear` tells the life left, in the last 30 steps."""
    chance, frames = np.random.default_rng(seed), []
    for number in range(count):
        life = int(chance.integers(35, 90))
        times = np.arange(life)
        wear = signal * (30 - (life - times)).clip(0) + chance.normal(0, 1, life)
        columns = {"time": times, "failed_at": life, "wear": wear, "noise": chance.normal(size=life)}
        frames.append(pd.DataFrame({"specimen": f"=unit {seed}.{number}", **columns}))
    return pd.concat(frames, ignore_index=True)


def train(data, **options):
    return shaftwise.train(data, **{"target": "life", "max_life": 30, "folds": 2, "jobs": 1} | options)


@pytest.fixture(scope="module")
def life():
    return train(fleet(), test=fleet(4, seed=1))


@pytest.fixture(scope="module")
def life_file(life, tmp_path_factory):
    path = tmp_path_factory.mktemp("life") / "life.model"
    life.save(path)
    return path


def test_it_beats_both_baselines_on_whole_specimens(life):
    held, table = life.validation, life.scored
    assert held.beats == ("constant", "by_age")
    assert life.test.rmse < held.baselines["constant"].rmse / 3
    assert 0.65 < held.coverage < 0.95
    assert (table.groupby("specimen")["fold"].nunique() == 1).all()
    errors = table["prediction"] - table["remaining_life"].clip(upper=30)
    assert held.rmse == pytest.approx(np.sqrt((errors**2).mean()))
    assert life.model.card.rests_on[0] == life.ranking[0].indicator == "wear"


def test_it_says_when_it_beats_neither_baseline():
    worthless = train(fleet(signal=0), estimator="tree")
    assert not worthless.validation.beats
    assert "neither baseline" in worthless.warnings[0]


def test_a_held_out_specimens_failure_has_no_say_in_its_answers():
    data = fleet()
    later = data.assign(failed_at=data["failed_at"] + 500 * (data["specimen"] == "=unit 0.0"))
    one, other = (train(given, estimator="linear", max_life=None).predictions for given in (data, later))
    own, answers = one["specimen"] == "=unit 0.0", ["prediction", "low", "high", "constant", "by_age"]
    pd.testing.assert_frame_equal(one.loc[own, answers], other.loc[own, answers])
    assert not one["prediction"].equals(other["prediction"])


def test_a_history_that_has_not_failed_lengthens_the_life_and_is_not_scored():
    failed, running = fleet(4, signal=0), fleet(4, seed=1, signal=0).drop(columns="failed_at")
    running["time"] *= 10
    trainings = [
        train(data, estimator="ridge", max_life=None) for data in (failed, pd.concat([failed, running]))
    ]
    without, censored = (training.scored for training in trainings)
    assert len(censored) == len(without)
    assert censored["prediction"].median() > 1.5 * without["prediction"].median()


def test_the_stored_model_answers_alike_from_the_past_alone(life, life_file):
    new = fleet(1, seed=2).drop(columns="failed_at")
    every = shaftwise.forecast(new, model=life_file, every=True, horizon=10)
    assert all(
        one.remaining_life.low <= one.remaining_life.median <= one.remaining_life.high for one in every
    )
    assert every[0].failure_probability < 0.1 < 0.9 < every[-1].failure_probability
    for count in (1, 2, 25, len(new) - 1):
        assert shaftwise.forecast(new[:count], model=life_file, horizon=10)[0] == every[count - 1]
    fitted = shaftwise.forecast(new, model=life.model)[0].remaining_life
    assert fitted.median == pytest.approx(every[-1].remaining_life.median, rel=1e-3)


def test_it_forecasts_without_scikit_learn(life_file, tmp_path):
    fleet(1).to_csv(tmp_path / "new.csv", index=False)
    script = (
        "import sys; sys.modules.update(sklearn=None, xgboost=None); import shaftwise;"
        " assert shaftwise.forecast(sys.argv[1], model=sys.argv[2])[0].remaining_life.median < 10"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "new.csv", life_file], check=True)


def test_a_model_in_the_wrong_place_is_refused(life_file, command, tmp_path):
    ran = command("diagnose", tmp_path / "any.csv", "--model", life_file)
    assert ran.status == 2
    assert "Use it with forecast" in ran.err
    with pytest.raises(shaftwise.ShaftwiseError, match=r"lacks indicators.*wear"):
        shaftwise.forecast(fleet(1).drop(columns="wear"), model=life_file)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_life": 0}, "positive"),
        ({"target": "label"}, "`target='life'`"),
        ({"hold_out": "rig"}, "rig"),
        ({}, "3 or"),
    ],
)
def test_what_cannot_be_trained(options, message):
    with pytest.raises(shaftwise.ShaftwiseError, match=message):
        train(fleet(2), **options)


def test_compare_writes_its_lines_its_page_and_its_predictions(command, tmp_path):
    fleet().to_csv(tmp_path / "fleet.csv", index=False)
    ran = command(
        *("compare", tmp_path / "fleet.csv", "--target", "life", "--folds", 2, "--json"),
        *("--estimator", "linear", "--estimator", "tree", "--estimator", "logistic"),
        *("--report", tmp_path / "r.html", "--predictions", tmp_path / "p.csv"),
    )
    assert ran.status == 1
    assert [line["estimator"] for line in ran.records] == ["linear", "tree"]
    assert "Predicted against actual life" in (tmp_path / "r.html").read_text("utf-8")
    assert pd.read_csv(tmp_path / "p.csv")["specimen"][0] == "'=unit 0.0"


def test_ranks_of_known_courses():
    courses = [
        pd.DataFrame({"ramp": np.linspace(0, 1, 300) ** power, "flat": 1.0, "hump": np.hanning(300)})
        for power in (1, 1.01)
    ]
    ramp, hump, flat = rank_indicators(courses, [True, True])
    assert (ramp.monotonicity, ramp.trendability, ramp.prognosability) == pytest.approx((1, 1, 1), abs=1e-3)
    assert (hump.indicator, hump.monotonicity) == ("hump", pytest.approx(0, abs=0.01))
    assert flat.score == 0


def test_survivors_count_in_full():
    """A quarter fail young, and the others still run when the test ends. Nothing tells them apart."""
    chance, frames = np.random.default_rng(0), []
    for number in range(24):
        count = int(chance.integers(30, 50)) if number % 4 == 0 else 120
        columns = {"time": np.arange(count), "noise": chance.normal(5, 1, count)}
        frames.append(
            pd.DataFrame(columns).assign(specimen=f"part {number}", failed_at=count if count < 120 else None)
        )
    model = train(pd.concat(frames), max_life=None).model
    new = pd.DataFrame({"time": np.arange(10), "noise": chance.normal(5, 1, 10)})
    assert shaftwise.forecast(new, model=model, horizon=80)[0].failure_probability == pytest.approx(
        0.25, abs=0.12
    )


@pytest.mark.parametrize(("name", "step"), [("RUL", 1), ("column 7", 1), ("weeks", 7)])
def test_a_column_that_gives_the_life_away_is_left_out(name, step):
    table = fleet(4, signal=0)
    training = train(table.assign(**{name: (table.failed_at - table.time) // step}))
    assert name not in training.model.card.rests_on
    assert training.validation.rmse > 3
    assert any(name in notice for notice in training.notices)
