"""One answer for each machine, over its points, directions and visits."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import shaftwise
from shaftwise import Channel, Failure
from shaftwise.machine.points import channel_point, read_point
from shaftwise.simulate import current, vibration

ONE = 1480 / 60
QUICK = {"sample_rate": 12_800, "seconds": 2, "rpm": 1480}


def route(*rows, by="asset"):
    return shaftwise.diagnose(pd.DataFrame([{"asset": "pump"} | row for row in rows]), by=by, curves=False)


def named(result):
    return [(each.fault, each.point) for each in result.findings]


@pytest.fixture
def visits(shaking):
    """A visit a month, with these velocities at 1×."""

    def rows(*levels, **columns):
        return [
            {"file": shaking({ONE: level}, seed=at), "point": "M1H", "time": f"2024-{at + 1:02}-15"}
            | {name: values[at] for name, values in columns.items()}
            for at, level in enumerate(levels)
        ]

    return rows


@pytest.mark.parametrize(
    ("name", "direction", "part"),
    [
        ("M1H", "horizontal", "motor"),
        ("p2-a", "axial", "pump"),
        ("MOV", "vertical", "motor"),
        ("3A", "axial", None),
        ("Motor NDE A", "axial", "motor"),
        ("fan outboard, vert.", "vertical", "fan"),
        ("pump A", None, "pump"),
        ("Bearing 2", None, None),
    ],
)
def test_the_usual_names_of_points(name, direction, part):
    assert read_point(name)[1:] == (direction, part)


@pytest.mark.parametrize(
    ("names", "direction"),
    [("A H V", "axial"), ("2a 2h", "axial"), ("A B C", None), ("1A 1B", None), ("data width", None)],
)
def test_a_channel_is_axial_beside_its_fellows(names, direction):
    assert channel_point(names.split()[0], names.split()).direction == direction


def test_a_bearing_is_one_finding_where_it_is_strongest():
    damaged, sound = (vibration(fault, severity=1, **QUICK) for fault in ("outer_race", "healthy"))
    heard = replace(sound.channels[0], samples=sound.channels[0].read() + 0.6 * damaged.channels[0].read())
    rows = [{"file": replace(sound, channels=(heard,)), "point": "M1H"}, {"file": damaged, "point": "M2H"}]
    assert [each.verdict for each in route(*rows, by="recording")] == ["fault", "fault"]
    (machine,) = route(*rows)
    assert named(machine) == [("outer_race", "M2H")]
    assert [(each.verdict, len(each.findings)) for each in machine.points] == [
        ("inconclusive", 0),
        ("fault", 1),
    ]


def test_two_defects_stay_two():
    rows = (
        {"file": vibration(fault, **QUICK), "point": at}
        for fault, at in (("outer_race", "M1"), ("inner_race", "M2"))
    )
    assert sorted(named(route(*rows)[0])) == [("inner_race", "M2"), ("outer_race", "M1")]


@pytest.mark.parametrize(
    ("axial", "findings", "signs"),
    [(8, ["imbalance"], []), (12, ["imbalance"], ["misalignment"]), (25, ["misalignment"], ["imbalance"])],
)
def test_the_directions_are_weighed_together(shaking, axial, findings, signs):
    rows = [
        {"file": shaking({ONE: level}), "point": "M2", "direction": way}
        for level, way in ((20, "H"), (axial, "Axial"))
    ]
    (machine,) = route(*rows)
    assert [[each.fault for each in said] for said in (machine.findings, machine.suspected)] == [
        findings,
        signs,
    ]


def test_earlier_visits_are_the_baseline_in_whatever_order_they_are_listed(visits):
    rows = visits(1, 1.1, 0.9, 3)
    results = route(*reversed(rows), by="recording")
    assert [(each.row, each.verdict) for each in results] == [
        (1, "fault"),
        *((row, "no_fault_found") for row in (2, 3, 4)),
    ]
    record = json.loads(json.dumps(route(*rows)[0].to_json(), allow_nan=False))
    assert (record["time"], record["action"], len(record["points"])) == ("2024-04-15T00:00:00", "plan", 1)
    assert (record["change"]["new"], record["change"]["velocity_ratio"]) == (
        ["imbalance"],
        pytest.approx(3.33, rel=0.02),
    )
    assert record["change"]["since"].startswith("2024-03-15")


@pytest.mark.parametrize(
    ("levels", "verdict"),
    [
        ((1, 2), "inconclusive"),
        ((1, 1, 1, 1, 2), "fault"),
        ((0.6, 1.4, 0.6, 1.4, 0.6, 1.7), "no_fault_found"),
        ((0.7, 0.8, 1, 1.2, 1.5, 1.8, 2.2, 2.7), "fault"),
    ],
    ids=["one visit", "steady", "scattered", "creeping"],
)
def test_growth_is_judged_against_the_points_own_scatter(visits, levels, verdict):
    assert route(*visits(*levels))[0].verdict == verdict


def test_like_load_is_compared_with_like(visits):
    assert route(*visits(0.8, 2.4, 0.8, 2.4, load=["40 %", "90%", 42, "88,5"]))[0].verdict == "no_fault_found"
    assert route(*visits(2.4, 0.8, 2.4, load=[90, 40, 42]))[0].verdict == "fault"
    (first_at_that_load,) = route(*visits(0.8, 2.4, load=[40, 90]))
    assert (first_at_that_load.verdict, "another load" in first_at_that_load.points[0].notices[-1]) == (
        "inconclusive",
        True,
    )


def test_a_fault_is_no_baseline_and_its_repair_shows(visits):
    results = route(*visits(1, 4, 4, 1), by="recording")
    assert [each.action for each in results] == ["none", "plan", "plan", "none"]
    assert str(results[-1].change) == "since 2024-03-15: level down 75%; gone imbalance"


def test_a_machine_is_not_cleared_while_a_point_is_missing(visits, tmp_path):
    (faulty,), (_, sound) = visits(9), visits(1, 1)
    (machine,) = route(faulty | {"point": "M2H"}, sound)
    assert (machine.action, [each.code for each in machine.reasons]) == ("plan", ["not_measured"])
    (machine,) = route(visits(1)[0] | {"point": "M2H"}, sound)
    assert (machine.action, [each.code for each in machine.reasons]) == ("remeasure", ["not_measured"])
    (machine,) = route(sound, sound | {"file": str(tmp_path / "lost.csv"), "point": "M2H"})
    assert (machine.action, isinstance(machine.points[1], Failure)) == ("remeasure", True)


def test_a_dead_recording_or_another_speed_closes_no_fault(visits, shaking):
    faulty, later, last = visits(9, 1, 1)
    dead = later | {"file": replace(later["file"], channels=(Channel("x", np.zeros(999), 5120, "g"),))}
    assert route(faulty, dead, last | {"point": "M2H"})[0].reasons[-1].code == "not_measured"
    sound, grown, slower = visits(0.7, 2.5, 2.5)
    (machine,) = route(sound, grown, slower | {"file": shaking({20: 0.5}, rpm=1200)})
    assert (machine.action, [(each.fault, each.fresh) for each in machine.findings]) == (
        "plan",
        [("imbalance", False)],
    )


def test_a_retake_replaces_an_unusable_recording_and_never_a_fault(visits):
    faulty, sound = visits(14, 1, time=["2024-01-15 09:00", "2024-01-15 09:30"])
    dead = faulty | {"file": replace(faulty["file"], channels=(Channel("x", np.zeros(999), 5120, "g"),))}
    assert [route(first, sound)[0].action for first in (faulty, dead)] == ["urgent", "none"]


def test_a_doubtful_first_visit_gives_way_to_a_sound_one(visits):
    assert named(route(*visits(6.5, 1, 1, 4))[0]) == [("imbalance", "M1H")]


def test_a_bearing_nearly_as_loud_as_the_worst_is_suspected():
    damaged = vibration("outer_race", **QUICK)
    twin = replace(damaged, channels=(damaged.channels[0].scaled(0.9),))
    (machine,) = route({"file": damaged, "point": "M1H"}, {"file": twin, "point": "P4H"})
    assert [each.point for each in (*machine.findings, *machine.suspected)] == ["M1H", "P4H"]


def test_unnamed_points_of_one_visit_are_not_one_anothers_baseline(visits):
    rows = [row | {"point": None, "time": f"2024-01-15 08:0{at}"} for at, row in enumerate(visits(0.7, 2.5))]
    (machine,) = route(*rows)
    assert (machine.verdict, len(machine.points)) == ("no_fault_found", 2)


def test_free_text_gives_a_notice_and_a_row_has_its_own_limits(visits):
    (result,) = route(
        visits(2)[0] | {"direction": "up", "load": "heavy", "alert_limit (in/s)": 0.06}, by="recording"
    )
    assert "'up'" in result.notices[0]
    assert "'heavy'" in result.notices[1]
    assert (result.action, result.direction) == ("plan", "horizontal")


def test_the_real_route(data):
    machines = shaftwise.diagnose(data / "route-waveforms", by="asset", curves=False)
    assert [(each.asset[:6], f"{each.time:%F}", named(each)) for each in machines] == [
        ("CH-06 ", "2024-10-16", []),
        ("Coolin", "2024-10-16", []),
        # It was over its limit in June, has stayed high, and was not measured there in October.
        ("Jockey", "2024-10-16", [("misalignment", "motor outboard")]),
    ]
    assert all(f"{each.change.since:%F}" == "2024-09-04" for each in machines)


@pytest.mark.parametrize(
    ("name", "times"),
    [("Date", ["2025-02-14", "2025-03-14"]), ("Date", [45702, 45730]), ("time", [45702.4167, 45730.4167])],
)
def test_a_manifest_takes_the_times_that_a_history_does(visits, name, times):
    rows = [
        {key: cell for key, cell in row.items() if key != "time"} for row in visits(0.6, 3, **{"when": times})
    ]
    (machine,) = route(*({name if key == "when" else key: cell for key, cell in row.items()} for row in rows))
    assert (f"{machine.time:%F}", named(machine)) == ("2025-03-14", [("imbalance", "M1H")])


def test_running_hours_are_no_dates(visits):
    assert route(*visits(1, 1, time=[45000.5, 45730]))[0].time == 45730


def test_directions_of_any_name_are_kept_apart(visits):
    rows = visits(9, 1, point=["M1", "M1"], direction=["X", "y"], time=["2024-01-15", "2024-02-15"])
    assert named(route(*rows)[0]) == [("imbalance", "M1")]


def test_a_line_that_has_grown_in_zone_a_is_only_watched(visits):
    (machine,) = route(*visits(0.3, 0.3, 0.3, 1, 1, 1))
    assert (named(machine), machine.action) == ([("imbalance", "M1H")], "watch")


def test_a_first_visit_to_a_stopped_machine_is_no_normal(visits):
    first, *others = visits(1, 1, 1, 1)
    noise = Channel("x", np.random.default_rng(0).normal(0, 1e-4, 20480), 5120, "g")
    results = route(first | {"file": replace(first["file"], channels=(noise,))}, *others, by="recording")
    assert [result.action for result in results] == ["remeasure", "none", "none", "none"]


def test_more_current_is_more_load():
    rows = [{"file": current(seconds=10, seed=month), "time": f"2024-0{month}-15"} for month in range(1, 6)]
    for row in rows[2:]:
        row["file"] = replace(row["file"], channels=tuple(phase.scaled(3) for phase in row["file"].channels))
    assert route(*rows)[0].action == "none"
