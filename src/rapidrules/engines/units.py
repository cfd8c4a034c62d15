"""Whether a lazy table writes its percentages as training did, judged on its first rows."""

from rapidrules.engines.adapters import raw
from rapidrules.engines.expressions import Tests
from rapidrules.engines.source import Source
from rapidrules.rules.percentages import expects_fractions, fractions_below
from rapidrules.tables.frames import as_frame
from rapidrules.tables.oddities import Oddities
from rapidrules.tables.scoring import read_column
from rapidrules.tables.spreadsheets import percent_doubt

FIRST_ROWS = 10_000


def check_percentages(tests: Tests, source: Source) -> None:
    """Most models need no query."""
    doubtful = [
        (position, column)
        for position, column, _ in tests.wanted.values()
        if column.kind == "number"
        and (
            fractions_below(tests.model, column)
            or (expects_fractions(tests.model, column) and source.is_text[position])
        )
    ]
    if not doubtful:
        return
    names = [raw(position) for position, _ in doubtful]
    frame = as_frame(source.named(source.rows(None, lambda rows: rows.select(names), FIRST_ROWS)))
    for position, column in doubtful:
        given = frame.column(position)
        cells = read_column(given, column, frame)[0]
        doubt = percent_doubt(given, cells, column, frame.history(position), tests.model)
        source.findings.add(column, Oddities(doubt=doubt))
