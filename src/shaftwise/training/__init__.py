"""Data sets, studies and their results, for labels, severity and life."""
