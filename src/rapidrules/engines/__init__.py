"""Fitting and scoring where the data lives: the engine counts, and only counts and samples come back."""
