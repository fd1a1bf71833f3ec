"""The plain classifier that other methods are measured against."""
