"""What to do next about each fault that the checks name."""

BEARING = "Check the lubrication, and plan to replace the bearing."
ADVICE = {
    "outer_race": f"{BEARING} Look at the housing's fit and for marks of current.",
    "inner_race": f"{BEARING} Look at the fit on the shaft.",
    "rolling_element": f"{BEARING} Look for dirt in the lubricant.",
    "bearing": f"{BEARING} Listen to it, and look for dirt in the lubricant.",
    "cage": "Replace the bearing: a cage can fail with little further warning.",
    "gear_tooth": "Inspect the teeth through the cover, and check the oil for fragments.",
    "gear_wear": "Sample the oil, and check the backlash and the contact pattern.",
    "imbalance": "Clean the rotor and look for lost material, then balance it.",
    "misalignment": "Check the coupling and for a soft foot, then align the shafts.",
    "looseness": "Check the bolts, the base and the bearing fits, and look for a rub.",
    "rub": "Look for bright marks at the seals, guards and the air gap, and check the clearances.",
    "vane_pass": "Check that it runs near its best flow. Look for damaged or fouled vanes, and at their clearance.",
    "belt": "Check the belts' wear and tension, and the alignment of the pulleys. Replace belts as a set.",
    "electrical": "Check for a soft foot and loose connections, measure the three currents, and test the winding.",
    "lubrication": "Check the lubricant's kind and amount. Grease the bearing, and see whether the level falls.",
    "cavitation": "Check the suction pressure, the strainer and the valves, and that it runs near its best flow.",
    "high_vibration": "Find the cause: check the fixings, and measure each bearing in three directions.",
    "broken_rotor_bar": "Avoid frequent starts. Confirm at full load, and plan a rotor inspection.",
    "current_unbalance": "Measure the three voltages. If they are balanced, test the winding.",
    "eccentricity": "Check the air gap, the bearings and the alignment.",
}
WHEN = {
    "slight": "Measure more often, and watch whether it grows.",
    "moderate": "Act at the next planned stop.",
    "severe": "Act as soon as the machine can be stopped.",
}


def advice(fault: str, severity: str | None) -> str:
    """What to do about a fault of that severity, and when. It is empty for a label of the user's own."""
    return f"{ADVICE.get(fault, '')} {WHEN.get(severity or '', '')}".strip()
