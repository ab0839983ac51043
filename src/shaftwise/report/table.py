"""The planner's table as a spreadsheet."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook

from shaftwise.io.output import atomic, write_csv
from shaftwise.results.assets import AssetDiagnosis
from shaftwise.results.plan import plan
from shaftwise.results.shown_units import ShownUnits

# In characters, for each column.
WIDTHS = (26, 11, 50, 12, 22, 11, 40, 17, 60)
SHADES = {"urgent": "#f8cbcb", "plan": "#fde0c2", "watch": "#fff3c4", "remeasure": "#e3e8ee"}


def write_plan(
    machines: Sequence[AssetDiagnosis], path: Path, units: ShownUnits, wording: Callable[[str], str]
) -> None:
    """As CSV, or as a workbook if the path ends in `.xlsx`. No text becomes a formula in either."""
    header = ["Machine", "Action", "Finding", f"Level ({units.velocity} RMS)", "Level at", "Level change (%)"]
    header += ["Change", "Visit", "Next step"]
    rows = []
    for row in plan(machines, units):
        mm_s, ratio = row.machine.velocity_mm_s, row.machine.change and row.machine.change.velocity_ratio
        level, percent = mm_s and units.number(mm_s), ratio and round(100 * (ratio - 1))
        rows.append(
            [row.machine.asset, row.action, wording(row.finding), level, row.level_at, percent, *row[-3:]]
        )
    if path.suffix.casefold() != ".xlsx":
        write_csv(pd.DataFrame(rows, columns=header, dtype=object), path)
        return
    with atomic(path) as scratch, scratch.open("wb") as file, Workbook(file, {"in_memory": True}) as book:
        sheet, wrapped = book.add_worksheet("Plan"), {"text_wrap": True, "valign": "top"}
        plain = book.add_format(wrapped)
        shaded = {action: book.add_format(wrapped | {"bg_color": shade}) for action, shade in SHADES.items()}
        sheet.write_row(0, 0, header, book.add_format(wrapped | {"bold": True, "bottom": 1}))
        for line, cells in enumerate(rows, 1):
            for column, cell in enumerate(cells):
                # The general `write` would take some texts for formulas or links.
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(line, column, cell, shaded.get(str(cell), plain) if column == 1 else plain)
        for column, width in enumerate(WIDTHS):
            sheet.set_column(column, column, width)
        sheet.freeze_panes(1, 1)
        sheet.autofilter(0, 0, len(rows), len(header) - 1)
