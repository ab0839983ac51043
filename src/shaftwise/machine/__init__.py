"""What the user knows of a machine, and the frequencies that follow from it."""

from shaftwise.machine.description import Bearing, Impeller, Machine, Motor, Sensor, Stage

__all__ = ["Bearing", "Impeller", "Machine", "Motor", "Sensor", "Stage"]
