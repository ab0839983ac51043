"""What a recording holds: its speed, spectra, envelopes, averages and levels. Each is computed once, when asked for."""
