import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from shaftwise.learning.dataset import Dataset
from shaftwise.learning.selection import BestBands, CorrelationFilter, GeneticSearch, Mrmr
from shaftwise.learning.selection.mrmr import mutual_information
from shaftwise.learning.splits import Splitter

ROWS = 600
MRMR, GENETIC = Mrmr(method="mrmr", keep=2), GeneticSearch(method="genetic", keep=4)


def noise(columns=12, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(ROWS, columns))).add_prefix("x")


def labelled(features, labels, **about):
    about = pd.DataFrame({"label": pd.Series(labels).astype(str), **about})
    return Dataset(features, about, "label", tuple(sorted(set(about["label"]))))


def graded(features, values):
    return Dataset(features, pd.DataFrame({"severity": values}), "severity")


def test_the_correlation_filter_drops_the_published_eight(data):
    table = pd.read_csv(data / "tables/dudu-bldc.csv")
    features = table.drop(columns=["label", "recording"])
    kept = CorrelationFilter(method="correlation").select(labelled(features, table["label"]), Splitter())
    assert set(features) - set(kept.columns) == {
        *(f"CURRENT (A) {name}" for name in ("max", "rms", "crest_factor", "Frequency Center")),
        *(f"ROTO (RPM) {name}" for name in ("mean", "max", "rms", "Amp @ 3x RPM")),
    }


def test_mutual_information_matches_scikit_learn():
    columns = np.random.default_rng(0).integers(5, size=(3, ROWS))
    other = (columns[0] + columns[1]) // 3
    assert mutual_information(columns, other) == pytest.approx(
        [mutual_info_score(column, other) for column in columns]
    )


@pytest.mark.parametrize("numeric", [False, True])
def test_mrmr_passes_over_a_copy_for_a_weaker_feature_that_adds_something(numeric):
    features = noise().assign(copy=lambda table: np.exp(table.x3), constant=1.0)
    target = 1.5 * features.x3 + features.x7
    data = graded(features, target) if numeric else labelled(features, np.digitize(target, [-1, 1]))
    selected = MRMR.select(data, Splitter())
    assert selected.columns == ["x3", "x7"]
    assert selected.charts[0].series[0].x == ["x3", "x7"]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("numeric", [False, True])
def test_the_genetic_search_finds_a_pair_that_only_tells_together(numeric, seed):
    features = noise(seed=seed)
    target = features.x2 * features.x9
    data = graded(features, target) if numeric else labelled(features, target > 0)
    selected = GENETIC.select(data, Splitter(seed=seed))
    assert {"x2", "x9"} <= set(selected.columns)
    assert len(selected.columns) <= GENETIC.keep
    best = selected.charts[0].series[0].y
    assert (np.diff(best) >= 0).all()
    assert np.ptp(best[-5:]) <= 0.001


def test_the_genetic_search_repeats_with_its_seed():
    data = labelled(noise(60), np.arange(ROWS) % 2)
    first, again, other = (GENETIC.select(data, Splitter(seed=seed)).columns for seed in (1, 1, 2))
    assert first == again != other


def test_a_specimens_fingerprint_only_wins_when_the_folds_are_shuffled():
    specimens = np.arange(ROWS) // 10
    labels = specimens % 2
    features = noise(2).assign(fingerprint=np.random.default_rng(1).permutation(60)[specimens] * 1.0)
    data = labelled(features.assign(x0=features.x0 + 3 * labels), labels, specimen=specimens.astype(str))
    search = GeneticSearch(method="genetic", keep=1)
    assert search.select(data, Splitter()).columns == ["x0"]
    assert search.select(data, Splitter(shuffled=True)).columns == ["fingerprint"]


@pytest.mark.parametrize("selector", [MRMR, GENETIC])
@pytest.mark.parametrize("labels", ["a", "ab", "aaaa", "aabb"])
def test_a_handful_of_rows_with_gaps_still_gives_columns(selector, labels):
    features = noise(3).head(len(labels)).assign(x1=np.nan)
    assert selector.select(labelled(features, list(labels)), Splitter()).columns


@pytest.mark.parametrize("numeric", [False, True])
def test_boosted_trees_as_the_fitness_find_the_telling_column(numeric):
    features = noise(4).head(120)
    data = graded(features, features.x2) if numeric else labelled(features, features.x2 > 0)
    search = GeneticSearch(method="genetic", fitness="boosted-trees", keep=1, population=12, patience=2)
    assert search.select(data, Splitter()).columns == ["x2"]


@pytest.mark.parametrize("numeric", [False, True])
def test_the_best_band_is_kept_without_its_idle_columns_and_with_all_that_are_no_bands(numeric):
    names = [f"i.band{band}_{kind}" for band in (1, 2) for kind in ("amplitude", "frequency", "bandwidth")]
    features, grade = noise(7).set_axis([*names, "age"], axis=1), np.arange(ROWS) % 3
    features[["i.band1_amplitude", "i.band2_amplitude", "i.band2_bandwidth"]] += np.outer(grade, [1, 3, -3])
    data = graded(features, grade) if numeric else labelled(features, grade)
    chosen = BestBands(method="bands", keep=1).select(data, Splitter()).columns
    assert chosen == ["i.band2_amplitude", "i.band2_bandwidth", "age"]
