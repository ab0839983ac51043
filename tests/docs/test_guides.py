import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
guides = runpy.run_path(str(ROOT / "tools/guides.py"))


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "docs/guides").glob("*.md")))
def test_a_guide_gives_what_it_shows(name, tmp_path):
    with guides["following"](name, tmp_path) as (steps, _):
        assert any(step.shown for step in steps)
        for step in steps:
            assert not step.missing, f"{step.source}\n{step.printed}"


@pytest.mark.parametrize(
    ("shown", "agrees"),
    [
        ("pump  plan  2.41 mm/s  inner race", True),
        ("pump plan 2.43 mm/s ...", True),
        ("pump ... inner race", True),
        ("pump plan 4.1 mm/s inner race", False),
        ("pump none 2.41 mm/s inner race", False),
        ("pump plan", False),
        ("done\npump ...", False),
    ],
)
def test_shown_output_may_differ_only_in_spaces_and_last_digits(shown, agrees):
    step = guides["Step"]("", shown, "pump    plan    2.41 mm/s    inner race\ndone\n")
    assert (not step.missing) == agrees
