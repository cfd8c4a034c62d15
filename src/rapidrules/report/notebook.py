"""The rules as a notebook shows them."""

from rapidrules.report.rendering import render
from rapidrules.rules.model import Model
from rapidrules.rules.predicting import reported_probabilities

MAX_RULES = 50  # more would bury the next cell


def rules_html(model: Model) -> str:
    """A table with the statistics from training. Its styles are inline, and its colours the theme's."""
    probabilities = reported_probabilities(model).tolist() if model.classes else None
    return render("notebook.html", model, probabilities=probabilities, limit=MAX_RULES)
