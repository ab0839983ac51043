"""Diagnosis without training: rules that read the analysis of a recording, and give findings."""
