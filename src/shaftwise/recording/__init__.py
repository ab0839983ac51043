"""Recordings and their channels, and whether a signal can be trusted."""

from shaftwise.recording.signals import BLOCK_SAMPLES, Channel, Gap, Recording, Samples

__all__ = ["BLOCK_SAMPLES", "Channel", "Gap", "Recording", "Samples"]
