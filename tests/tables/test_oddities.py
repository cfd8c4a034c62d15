import numpy as np
import pytest

from rapidrules.errors import RulesWarning, near_matches
from rapidrules.rules.table import Column
from rapidrules.tables.oddities import Findings, Oddities


def test_among_many_categories_the_suggestion_is_the_one_that_a_full_search_finds():
    rng = np.random.default_rng(0)
    words = list(dict.fromkeys("".join(rng.choice(list("abcÉß 1"), rng.integers(3, 9))) for _ in range(340)))
    known, n_suggested = tuple(words[40:]), 0
    for word in words[:40]:
        findings = Findings()
        findings.add(Column("x", "category", known), Oddities(unseen={word: 1}))
        with pytest.warns(RulesWarning) as said:
            findings.warn()
        near = near_matches(word, known)
        assert str(said[0].message).endswith(f"did you mean {near[0]!r}?)." if near else "(1 row).")
        n_suggested += bool(near)
    assert 10 < n_suggested < 40
