"""The judge: measure a recording, compare it with the normal, follow a point through time, and decide."""
