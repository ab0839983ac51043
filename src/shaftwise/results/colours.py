"""The colour of each kind of line, which is the same in every picture."""

INK = "#24507a"
FOUND = "#c62828"
PALETTE = ("#e69f00", "#009e73", "#9467bd", "#8c564b", "#56b4e9", "#cc79a7", "#7f7f7f")
# A fault has the colour of the lines that show it.
_FAMILIES = {
    "#009e73": "shaft imbalance misalignment looseness rub eccentricity",
    "#3b2fa8": "later_shaft",
    "#d55e00": "outer_race",
    "#9467bd": "inner_race",
    "#cc79a7": "rolling_element element_spin",
    "#8c564b": "cage",
    "#e69f00": "mesh gear_tooth gear_wear",
    "#56b4e9": "blade_pass vane_pass",
    "#808000": "belt",
    "#555555": "supply electrical",
    "#17becf": "pole_pass broken_rotor_bar",
}
_COLOURS = {kind: colour for colour, kinds in _FAMILIES.items() for kind in kinds.split()}


def colour_of(kind: str) -> str:
    """That of a kind of forcing frequency, or of a fault. What the machine does not explain is red."""
    return _COLOURS.get(kind, FOUND)
