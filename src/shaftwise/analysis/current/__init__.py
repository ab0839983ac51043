"""Motor current signature analysis of an induction motor."""
