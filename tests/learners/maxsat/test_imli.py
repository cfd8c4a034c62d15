import re
import sqlite3
from itertools import combinations, combinations_with_replacement

import numpy as np
import pandas as pd
import pytest
from pysat.examples.rc2 import RC2
from pysat.formula import WCNF

from rapidrules import IMLIClassifier, RulesError, RuleSet
from rapidrules.fitting import fit_rules
from rapidrules.learners.maxsat import incremental, solver
from rapidrules.preparing import Prepared
from rapidrules.run import Run
from rapidrules.tables.training import training_table
from tests.made_up import random_columns, random_labels


def enumerated_optimum(X, y, form, error_weight):
    """Of at most two clauses on binary columns."""
    literals = [column == value for column in X.T for value in (0, 1)]
    inner, outer = (np.all, np.any) if form == "dnf" else (np.any, np.all)
    clauses = [
        (length, inner(np.reshape(chosen, (length, len(y))).astype(bool), axis=0))
        for length in range(4)
        for chosen in combinations(literals, length)
    ]
    formulas = [f for n in range(3) for f in combinations_with_replacement(clauses, n)]
    truths = (outer(np.reshape([t for _, t in f], (len(f), len(y))).astype(bool), axis=0) for f in formulas)
    sizes = (sum(length for length, _ in formula) for formula in formulas)
    return min(size + error_weight * (truth != y).sum() for size, truth in zip(sizes, truths, strict=True))


@pytest.mark.parametrize("form", ["dnf", "cnf"])
@pytest.mark.parametrize("seed", range(8))
def test_mlic_reaches_the_optimum_of_an_enumeration(seed, form):
    rng = np.random.default_rng(seed)
    X, y, weight = rng.integers(0, 2, (25, 3)), rng.random(25) < 0.5, [10, 2, 0.75][seed % 3]
    model = IMLIClassifier(form=form, n_clauses=2, batch_size=None, error_weight=weight, pos_label=True).fit(
        X, y
    )
    assert model.status_.optimal
    assert model.status_.objective == enumerated_optimum(X, y, form, weight)
    assert model.ruleset_.n_conditions + weight * (model.predict(X) != y).sum() == model.status_.objective


@pytest.mark.parametrize("settings", [{}, {"batch_size": None}], ids=["imli", "mlic"])
def test_iris_versicolor_is_a_short_cnf(shared_table, settings):
    X, y = shared_table("iris")
    model = IMLIClassifier(form="cnf", n_clauses=3, **settings).fit(X, y == "Iris-versicolor")
    assert model.score(X, y == "Iris-versicolor") >= 0.95
    assert model.ruleset_.n_conditions <= 7


@pytest.mark.parametrize("gaps_in_training", [0.0, 0.15])
@pytest.mark.parametrize("seed", range(3))
def test_a_printed_cnf_run_as_sql_agrees_with_predict_on_missing_values(seed, gaps_in_training):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(random_columns(rng, 600, gaps_in_training)).drop(columns="flag")
    y = ((X.amount > 0.3) | (X.colour == "red")) & X.level.isin([1, 2, 3])
    rules = RuleSet.from_json(IMLIClassifier(form="cnf", pos_label=True).fit(X, y).ruleset_.to_json())
    assert rules.evaluate(X, y).accuracy > 0.93
    premise = re.search(r"if (.*)then true", re.sub("--.*", "", str(rules)), re.DOTALL)[1]
    assert " or " in premise
    new = pd.DataFrame(random_columns(rng, 500, missing=0.3))
    database = sqlite3.connect(":memory:")
    new.to_sql("new", database)
    by_sql = [bool(value) for (value,) in database.execute(f"select {premise} from new")]
    database.close()
    assert rules.predict(new).tolist() == by_sql


@pytest.mark.parametrize(("form", "stored"), [("auto", "set"), ("list", "list")])
def test_many_classes_give_a_set_or_a_list(shared_table, form, stored):
    X, y = shared_table("iris")
    model = IMLIClassifier(form=form).fit(X, y)
    assert model.ruleset_.model.form == stored
    assert model.score(X, y) > 0.93
    with pytest.raises(RulesError, match="two classes"):
        IMLIClassifier(form="cnf").fit(X, y)


def test_auto_takes_the_form_that_the_data_has():
    X = np.random.default_rng(0).integers(0, 2, (800, 8)).astype(bool)
    a, b, c, d, e, f, *_ = X.T
    for truth, form in ((a | b) & (c | d) & (e | f), "cnf"), ((a & b) | (c & d) | (e & f), "set"):
        model = IMLIClassifier(pos_label=True).fit(X, truth)
        assert (model.ruleset_.model.form, model.ruleset_.n_conditions, model.score(X, truth)) == (form, 6, 1)


def test_the_published_method_solves_every_batch_and_proves_nothing(shared_table):
    X, y = shared_table("wdbc")
    model = IMLIClassifier(form="cnf", n_clauses=2, joint=True, polish=False, batch_size=30).fit(X, y)
    assert (model.status_.n_batches, model.status_.optimal) == (19, False)
    assert model.score(X, y) > 0.85


def test_a_hard_problem_falls_back_on_a_greedy_answer_and_says_so(shared_table, monkeypatch):
    monkeypatch.setattr("rapidrules.learners.maxsat.incremental.EXACT_BUDGET", 100_000)
    X, y = shared_table("pima")
    model = IMLIClassifier(form="dnf", batch_size=None).fit(X, y)
    assert (model.status_.optimal, model.status_.n_greedy) == (False, 1)
    assert "greedy" in model.ruleset_.notes[0]
    assert model.score(X, y) > 0.75


def test_another_solver_finds_the_same_optimum_in_a_written_batch(tmp_path):
    rng = np.random.default_rng(0)
    X = random_columns(rng, 25)
    model = IMLIClassifier(form="dnf", batch_size=None, wcnf_folder=str(tmp_path)).fit(
        X, random_labels(rng, X)
    )
    with RC2(WCNF(from_file=str(tmp_path / "dnf-1.wcnf")), solver="cadical153", minz=True) as other:
        other.compute()
        assert other.cost == model.status_.objective


@pytest.mark.parametrize(("during", "never_reached"), [("climb", "_write"), ("_write", "_call_oracle")])
def test_an_interrupt_skips_the_rest_of_an_exact_problem(monkeypatch, tmp_path, during, never_reached):
    run, X = Run(), np.random.default_rng(0).random((200, 3))
    owners = {"climb": incremental, "_write": incremental.Learning, "_call_oracle": solver._BudgetedRC2}
    step = getattr(owners[during], during)

    def interrupted(*arguments):
        result = step(*arguments)
        run.interrupted.set()
        return result

    monkeypatch.setattr(owners[during], during, interrupted)
    monkeypatch.setattr(owners[never_reached], never_reached, lambda *_, **__: pytest.fail("it went on"))
    settings = IMLIClassifier(form="dnf", batch_size=None, wcnf_folder=str(tmp_path))
    model = fit_rules(Prepared(training_table(X, X[:, 0] > 0.7), 0), settings, run).model
    assert model.cut_short
    assert model.rules[0].conditions[0].column == model.columns[0].name
