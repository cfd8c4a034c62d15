"""Conditions, rules and the model as plain data; predicting and evaluating. NumPy only."""
