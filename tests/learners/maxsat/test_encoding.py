from itertools import combinations, product

import numpy as np
import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF, IDPool

from rapidrules.learners.maxsat.climbing import climb
from rapidrules.learners.maxsat.encoding import encode
from rapidrules.learners.maxsat.problem import NEVER, UNUSED, Batch
from rapidrules.learners.maxsat.solver import OutOfBudget, solve
from rapidrules.run import Run


def random_batch(seed, n_rules, n_cuts, n_rows=14):
    """Two ladders on one number, a free literal, and for odd seeds a previous answer."""
    rng = np.random.default_rng(seed)
    values, cuts = rng.integers(0, n_cuts + 1, n_rows), np.arange(n_cuts)[:, None]
    passing = np.vstack(
        [np.zeros(n_rows, bool), values > cuts, values <= cuts[::-1], rng.random(n_rows) < 0.5]
    )
    previous = tuple(
        frozenset(np.flatnonzero(rng.random(len(passing)) < 0.3).tolist()) if seed % 2 else UNUSED
        for _ in range(n_rules)
    )
    return Batch(passing, rng.random(n_rows) < 0.5, rng.choice([1.0, 3.0, 10.0], n_rows), previous)


def cost_by_hand(batch, formula):
    changes = sum(len((set(new) ^ old) - {NEVER}) for new, old in zip(formula, batch.previous, strict=True))
    covered = np.any([batch.passing[list(term)].all(axis=0) for term in formula], axis=0)
    return changes + batch.worths[covered != batch.own].sum()


def solved(batch, max_length=None):
    prices = [batch.prices(place) for place in range(len(batch.previous))]
    greedy = climb(batch, batch.previous, prices, max_length or 32, Run())
    assert batch.cost(greedy) == cost_by_hand(batch, greedy)
    encoding = encode(batch, batch.cost(greedy), max_length)
    return encoding.decode(solve(encoding.wcnf, 10**8, Run()))


@pytest.mark.parametrize("n_rules", [1, 2])
@pytest.mark.parametrize("seed", range(10))
def test_a_batch_is_solved_to_the_optimum_of_an_enumeration(seed, n_rules):
    batch = random_batch(seed, n_rules, n_cuts=2)
    terms = [term for length in range(7) for term in combinations(range(6), length)]
    optimum = min(cost_by_hand(batch, formula) for formula in product(terms, repeat=n_rules))
    assert cost_by_hand(batch, solved(batch)) == optimum


@pytest.mark.parametrize("seed", range(0, 10, 2))
def test_a_limit_on_length_gives_the_best_short_rule(seed):
    batch = random_batch(seed, 1, n_cuts=5, n_rows=30)
    (term,) = solved(batch, max_length=1)
    assert len(term - UNUSED) <= 1
    short = [(), *((literal,) for literal in range(len(batch.passing)))]
    assert cost_by_hand(batch, (term,)) == min(cost_by_hand(batch, (other,)) for other in short)


def plain_optimum(batch):
    """The slides' encoding, as a CNF for the other class: a row satisfies the literals that it fails here."""
    wcnf, name = WCNF(), IDPool().id
    rules, literals = range(len(batch.previous)), range(len(batch.passing))
    for rule, literal in product(rules, literals[1:]):
        wcnf.append([name((rule, literal)) * (1 if literal in batch.previous[rule] else -1)], weight=1)
    for row, worth in enumerate(batch.worths):
        noise = name(("noise", row))
        wcnf.append([-noise], weight=int(worth))
        clauses = [[name((rule, j)) for j in literals if not batch.passing[j, row]] for rule in rules]
        if not batch.own[row]:
            wcnf.extend([[noise, *clause] for clause in clauses])
            continue
        failed = [name(("failed", row, rule)) for rule in rules]
        wcnf.append([noise, *failed])
        wcnf.extend(
            [[-fail, -chosen] for fail, clause in zip(failed, clauses, strict=True) for chosen in clause]
        )
    with RC2(wcnf, exhaust=True, minz=True) as solver:
        solver.compute()
        return solver.cost


@pytest.mark.parametrize("n_rules", [1, 3])
@pytest.mark.parametrize("seed", range(10))
def test_the_fast_encoding_has_the_optimum_of_the_plain_one(seed, n_rules):
    batch = random_batch(seed, n_rules, n_cuts=6, n_rows=24)
    assert cost_by_hand(batch, solved(batch)) == plain_optimum(batch)


def test_the_solver_gives_up_when_its_budget_is_spent():
    encoding = encode(random_batch(0, 3, n_cuts=9, n_rows=60), np.inf)
    with pytest.raises(OutOfBudget):
        solve(encoding.wcnf, 500, Run())
