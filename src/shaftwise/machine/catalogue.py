"""Bearing geometry by designation. Makers differ, so each entry carries its source."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Geometry:
    """A bearing's rolling elements, and where the figures come from."""

    elements: int
    element_diameter_mm: float
    pitch_diameter_mm: float
    source: str


CWRU = "SKF, as published by the Case Western Reserve University Bearing Data Center"
UOS = "MOCHU, of the University of Seoul (UOS) data set, as the bearing-datasets package quotes it"
HAUST = "SKF, of the HAUST-LDV data set, as the bearing-datasets package quotes it"
HUST = (
    "KG, of the HUST bearing data set, as the bearing-datasets package quotes it;"
    " the pitch diameter is the mean of bore and outer diameter"
)
LISTED = (
    "Not confirmed by a maker: the balls are those of the predictive-maintenance-mcp catalogue 1.0, with"
    " which a second public listing agrees; the pitch diameter is that listing's, the mean of bore and outer"
    " diameter"
)

CATALOGUE = {
    "6203": Geometry(8, 6.746, 28.5, CWRU),
    "6204": Geometry(8, 7.94, 34.57, UOS),
    "6205": Geometry(9, 7.94, 39.04, CWRU),
    "6206": Geometry(9, 9.525, 46.0, HAUST),
    "6207": Geometry(9, 11.0, 53.5, HUST),
    "6208": Geometry(9, 12.0, 60.0, HUST),
    "6309": Geometry(8, 17.462, 72.5, LISTED),
    "6310": Geometry(8, 19.05, 80.0, LISTED),
}


def find_geometries(designation: str) -> tuple[Geometry, ...]:
    """The entries for a designation, the default first."""
    basic = re.search(r"(?<!\d)\d{3,5}(?!\d)", designation)
    return (CATALOGUE[basic[0]],) if basic and basic[0] in CATALOGUE else ()


def find_geometry(designation: str) -> Geometry | None:
    """The default entry for a designation, if there is one."""
    return next(iter(find_geometries(designation)), None)
