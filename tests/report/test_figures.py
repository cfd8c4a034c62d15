import math

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_score, recall_score

from rapidrules.report import figures, quality
from rapidrules.report.rendering import amount_text
from tests.report.pages import OUTCOMES, covers, deciding, made_up_rows, predictions, tally_of, written

ROWS = made_up_rows(seed=1)
SET, LIST = written(made_up_rows()), written(made_up_rows(), "else if")


@pytest.fixture(autouse=True)
def _several_blocks(monkeypatch):
    monkeypatch.setattr(figures, "BLOCK_ENTRIES", 16)


@pytest.mark.parametrize(("right", "rows"), [(0, 7), (7, 7), (1, 1), (81, 263), (3, 100_000)])
def test_the_interval_is_scipys_wilson_interval(right, rows):
    found = figures.wilson(right / rows, rows, rows)
    assert (found.low, found.high) == pytest.approx(binomtest(right, rows).proportion_ci(method="wilson"))


def test_heavy_weights_are_no_more_evidence():
    heavy = figures.wilson(0.3, 10 * 1000, 10 * 1000**2)
    assert (heavy.low, heavy.high) == pytest.approx(binomtest(3, 10).proportion_ci(method="wilson"))


def test_a_share_of_no_rows_has_no_interval():
    assert math.isnan(figures.wilson(math.nan, 0, 0).low)


@pytest.mark.parametrize(
    "rules", [SET, LIST], ids=["a set on its hits", "a list on the rows that it decides"]
)
def test_precision_interval_and_lift_are_those_of_the_rows(rules):
    tally = tally_of(rules, ROWS, "weight")
    found = figures.precisions(rules.model, tally, figures.figures_of(rules.model, tally))
    for place, (outcome, own) in enumerate(zip([*OUTCOMES, "no"], found, strict=True)):
        judged = ROWS[covers(ROWS)[place] if rules is SET and place < 4 else deciding(ROWS) == place]
        share = np.average(judged.y == outcome, weights=judged.weight)
        assert own.share.value == pytest.approx(share)
        assert own.lift == pytest.approx(share / np.average(ROWS.y == outcome, weights=ROWS.weight))
        # Wilson's ends are the shares from which the observed one lies 1.96 standard errors away.
        effective = judged.weight.sum() ** 2 / (judged.weight**2).sum()
        scores = [
            (end - share) / math.sqrt(end * (1 - end) / effective) for end in (own.share.low, own.share.high)
        ]
        assert scores == pytest.approx([-1.959964, 1.959964])


def test_only_it_catches_the_rows_that_would_lose_their_cover_without_it():
    fired = covers(ROWS)
    lost = [
        ROWS.weight[fired.any(axis=0) & ~np.delete(fired, rule, 0).any(axis=0)].sum() for rule in range(4)
    ]
    assert figures.caught_alone(tally_of(SET, ROWS, "weight")) == pytest.approx(lost)


def test_overlap_is_the_weight_that_both_rules_cover():
    expected = np.array([[ROWS.weight[one & other].sum() for other in covers(ROWS)] for one in covers(ROWS)])
    assert figures.overlap(tally_of(SET, ROWS, "weight")) == pytest.approx(expected)


def test_the_largest_pairs_come_first_and_disjoint_ones_never():
    both = np.array([[10.0, 2, 0], [2, 8, 3], [0, 3, 4]])
    assert figures.largest_pairs(both, 5) == [figures.Pair(1, 2, 3, 0.75), figures.Pair(0, 1, 2, 0.25)]
    assert len(figures.largest_pairs(both, 1)) == 1


def test_confusion_precision_and_recall_are_scikit_learns():
    found = quality.summarise(SET.model, tally_of(SET, ROWS, "weight"))
    pair, options = (ROWS.y, predictions(ROWS)), {"sample_weight": ROWS.weight}
    assert found.confusion[:2] == pytest.approx(confusion_matrix(*pair, **options))
    assert found.positive.precision == pytest.approx(precision_score(*pair, pos_label="yes", **options))
    assert found.positive.recall == pytest.approx(recall_score(*pair, pos_label="yes", **options))
    assert found.positive.false_alarms == pytest.approx(1 - recall_score(*pair, pos_label="no", **options))
    assert found.mean_recall == pytest.approx(recall_score(*pair, average="macro", **options))


@pytest.mark.parametrize("n_bands", [10, 3], ids=["by rule", "pooled"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_calibration_error_is_the_mean_gap_between_stated_and_observed(monkeypatch, n_bands, n_classes):
    monkeypatch.setattr(quality, "N_BANDS", n_bands)
    rules, rows = SET, ROWS
    if n_classes == 3:
        training, rows = (own.assign(y=own.y.where(own.b < 0.8, "maybe")) for own in (made_up_rows(), ROWS))
        rules = written(training)
    stated = rules.explain(rows)["probability"]
    rows = rows.assign(gap=(rows.y == ("yes" if n_classes == 2 else predictions(rows))) - stated)
    bands = rows.groupby(stated if n_bands == 10 else np.floor(stated * 3))
    expected = sum(abs((band.gap * band.weight).sum()) for _, band in bands) / rows.weight.sum()
    found = quality.calibration(rules.model, tally_of(rules, rows, "weight"))
    assert (found.error, len(found.bands)) == pytest.approx((expected, len(bands)))


@pytest.mark.parametrize("weight", [1.0, 0.1, 1000.0])
def test_five_rows_are_enough_and_four_too_few_whatever_they_weigh(weight):
    assert not figures.too_few(sum([weight] * 5), sum([weight**2] * 5))
    assert figures.too_few(4 * weight, 4 * weight**2)


@pytest.mark.parametrize(
    ("amount", "spread", "text"),
    [
        (181234.56, 40000, "181,235"),
        (2001.3456, 0.5, "2,001.346"),
        (-1e-9, 5, "0.00"),
        (3e-20, 1e-20, "3e-20"),
    ],
)
def test_an_amount_has_the_decimals_that_matter_beside_the_spread(amount, spread, text):
    assert amount_text(amount, spread) == text
