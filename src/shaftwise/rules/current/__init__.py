"""The rules that read an induction motor's current."""
