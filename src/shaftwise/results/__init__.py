"""What Shaftwise answers, and its pictures, as data."""
