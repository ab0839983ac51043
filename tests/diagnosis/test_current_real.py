import shaftwise
from shaftwise.io import Stated, collect


def outcomes(folder):
    for entry in collect(folder / "manifest.csv", Stated()):
        outcome = shaftwise.diagnose(entry.open(), curves=False)[0]
        yield entry, {finding.fault for finding in outcome.findings}, outcome


def test_induction_motor(data):
    for entry, faults, _ in outcomes(data / "induction-motor"):
        assert faults <= {entry.label}
        assert faults or entry.label != "broken_rotor_bar"


def test_stator_shorts(data):
    found = [(entry.severity or 0, faults) for entry, faults, _ in outcomes(data / "stator-shorts")]
    assert all(faults == {"current_unbalance"} for turns, faults in found if turns >= 30)
    assert sum(faults == {"current_unbalance"} for turns, faults in found if turns == 20) >= 8
    assert not any(faults for turns, faults in found if turns == 0)


def test_broken_bars(data):
    results = list(outcomes(data / "broken-bars"))
    assert all(faults <= {entry.label} for entry, faults, _ in results)
    assert sum(bool(faults) for _, faults, _ in results) >= 5
    hidden = [outcome for entry, _, outcome in results if entry.file.startswith("1490")]
    assert [outcome.checked for outcome in hidden] == [(), ()]
