"""Rolling bearings: impacts that repeat at a fault frequency show as a family of lines in the envelope."""
