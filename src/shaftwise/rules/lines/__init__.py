"""Faults that show as lines in the velocity spectrum: of rotors, vanes, belts and the stator."""
