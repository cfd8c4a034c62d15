"""What an export expects of the table that it runs on, in plain sentences. Each format escapes them."""

from rapidrules.formats.literals import label_text, name_text
from rapidrules.rules.model import Model
from rapidrules.rules.table import Kind

_HOLDS: dict[Kind, str] = {
    "number": "numbers",
    "category": "text, without spaces round it",
    "code": "numeric codes",
    "boolean": "booleans",
    "date": "dates, or timestamps with no time zone (as text, ISO 8601)",
}
_ZONED = "timestamps with a time zone (as text, ISO 8601 in UTC, with no offset)"


def expectations(model: Model) -> list[str]:
    """The type of each column that a rule uses, then the cleaning notes."""
    types = [
        f"Column {name_text(column.name)} must hold "
        f"{_ZONED if column.convention == 'time zone' else _HOLDS[column.kind]}."
        for column in model.used_columns
        if column.kind
    ]
    missing = ["A missing value must be null, not a word such as N/A."] if types else []
    return [*types, *missing, *cleaning_notes(model)]


def cleaning_notes(model: Model) -> list[str]:
    """`predict` cleans cells as training did, and an export does not."""
    return [
        f"Training had to clean column {name_text(column.name)} of {', '.join(column.cleaned)}. "
        "The export cleans nothing, so the warehouse must hold this column clean."
        for column in model.used_columns
        if column.cleaned
    ]


def whose_probability(model: Model) -> str:
    whose = "the predicted class" if model.pos_label is None else label_text(model.pos_label)
    return f"The probability is that of {whose}."
