"""Where a machine puts its lines."""

import math
from collections.abc import Iterator
from os import PathLike

import pandas as pd

from shaftwise.core.errors import ShaftwiseError
from shaftwise.core.schema import checked
from shaftwise.io.settings import given_machine
from shaftwise.machine import Bearing, Machine
from shaftwise.machine.catalogue import find_geometry, insert_notice
from shaftwise.machine.description import MAX_RPM, MIN_AMOUNT
from shaftwise.machine.forcing import BEARING_LINES, ForcingFrequency, forcing_frequencies
from shaftwise.machine.kinematics import bearing_orders, shaft_orders, variants_with_makers


def frequencies(
    machine: Machine | str | PathLike[str] | None = None,
    *,
    rpm: float | None = None,
    bearing: str | int | None = None,
) -> pd.DataFrame:
    """The forcing frequencies of a machine: of its shafts, gears, blades, bearings and supply.

    Parameters
    ----------
    machine
        A `Machine`, or the path of a machine file.
    rpm
        The speed of shaft 1. By default it is the machine file's.
    bearing
        A designation, which takes the place of the machine's bearings.

    Returns
    -------
    pandas.DataFrame
        A row for each, with its `kind`, its `component`, its frequency as `hz`, `cpm` (cycles a minute) and `order`
        of shaft 1, and the spacings of its sidebands as `sidebands_hz`. `outer_race` is BPFO, `inner_race` BPFI,
        `cage` FTF and `element_spin` BSF. A damaged element strikes at twice that, which is `rolling_element`.
        For a line from the catalogue, `source` says where the geometry comes from, and gives the orders of any maker
        who builds the bearing otherwise. It is empty for the rest.

    Examples
    --------
    >>> table = frequencies(bearing="6205", rpm=1797).set_index("kind")
    >>> table.loc[["outer_race", "inner_race"], "hz"].round(1).tolist()
    [107.4, 162.2]
    """
    known = (given_machine(machine) or Machine()).with_bearing(bearing)
    if (rpm := known.rpm if rpm is None else checked("rpm", rpm, float)) is None:
        raise ShaftwiseError("The speed is not known. Pass `rpm=`, or give rpm in the machine file.")
    if not MIN_AMOUNT <= rpm <= MAX_RPM:
        raise ShaftwiseError(f"The speed must be above 0 rpm, up to {MAX_RPM:,.0f}, not {rpm:g}.")
    shaft_hz = rpm / 60
    return pd.DataFrame(
        {
            "kind": source.kind,
            "component": source.component,
            "hz": hz,
            "cpm": 60 * hz,
            "order": hz / shaft_hz,
            "sidebands_hz": [order * shaft_hz for order in source.sidebands],
            "source": " ".join(dict.fromkeys(_sources_of(source, known))),
        }
        for source in forcing_frequencies(known)
        if (hz := source.hz(shaft_hz)) > 0
    )


def _sources_of(line: ForcingFrequency, machine: Machine) -> Iterator[str]:
    """What the catalogue says of each bearing that takes this line from it."""
    if line.kind not in BEARING_LINES:
        return
    name, multiple = BEARING_LINES[line.kind]
    for bearing in machine.bearings:
        stated = bearing.elements or (bearing.orders and getattr(bearing.orders, name))
        order = shaft_orders(machine)[bearing.shaft - 1] * multiple * bearing_orders(bearing).get(name, 0)
        if not stated and math.isclose(order, line.order):
            yield " ".join(_provenance(bearing))


def _provenance(bearing: Bearing) -> Iterator[str]:
    designation = bearing.designation or ""
    if size := find_geometry(designation):
        yield f"{designation}: {', '.join((*size.makers, size.source))}."
    if notice := insert_notice(designation):
        yield notice
    others = [
        f"{', '.join(makers) or 'another listing'} with {orders['outer'] + orders['inner']:.0f} elements"
        f" (BPFO {orders['outer']:.3f}, BPFI {orders['inner']:.3f}, BSF {orders['spin']:.3f})"
        for orders, makers in variants_with_makers(bearing)[1:]
    ]
    if others:
        yield f"Makers differ. In orders of its shaft, there is also {'; '.join(others)}."
