"""`python tools/tables.py` writes the manual's table of indicators anew, from `results/faults.py`."""

import math
import re
from pathlib import Path

from shaftwise.results.faults import NEVER, SCALES

PAGE = Path(__file__).resolve().parents[1] / "docs" / "rules" / "verdicts.md"
HEAD = "| Indicator | Suspected from | A fault from | `moderate` | `severe` | Or a fault at a growth of |"
NAMES = {
    "impacts": "Depth of a bearing's family, where the geometry puts it",
    "impacts_off_place": "The same, of an outer race at a speed that no line confirms",
    "impacts_untied": "The same, of another element without its sidebands",
    "impact_pattern": "Depth of a family that is named by its pattern",
    "irregular_impacts": "Impacts with no rhythm",
    "floor": "The random floor of an octave",
    "gear_peak": "FM4 of a gear, graded by its peak over the mesh",
    "bar_sideband": "The lower broken-bar sideband",
    "negative_sequence": "The negative sequence of the current",
    "shaft_sidebands": "Shaft and mesh sidebands of the current",
    "bearing_sidebands": "A bearing's sidebands in the current",
}


def _cell(kind: str, value: float) -> str:
    if value == NEVER:
        return "–"
    if not value:
        return "Any"
    if "sideband" in kind:
        return f"{20 * math.log10(value):.0f} dB".replace("-", "−")
    return f"{100 * value:g} %" if kind == "negative_sequence" else f"{value:g}"


def indicator_table() -> str:
    """As Markdown."""
    cells = (
        [name, *(_cell(kind, value) for value in (*SCALES[kind].thresholds, SCALES[kind].growth))]
        for kind, name in NAMES.items()
    )
    return "\n".join([HEAD, "|---" * 6 + "|", *(f"| {' | '.join(row)} |" for row in cells)]) + "\n"


if __name__ == "__main__":
    page = PAGE.read_text(encoding="utf-8")
    PAGE.write_text(re.sub(rf"{re.escape(HEAD)}\n(\|.*\n)*", indicator_table(), page), encoding="utf-8")
