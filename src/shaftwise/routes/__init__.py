"""A route: the visits of each measuring point in turn, and one answer for each machine."""
