"""The written forms of a model."""
