"""The report, as Chromium shows it."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rapidrules import RuleSet
from rapidrules.formats.literals import label_text, name_text
from rapidrules.report.notebook import rules_html
from rapidrules.report.page import report_html
from rapidrules.rules.table import Categories
from tests.report.pages import covers, deciding, made_up_rows, predictions, tally_of, written

ROWS = made_up_rows(seed=1)
RULES = written(made_up_rows())
AMOUNTS = written(made_up_rows(), "else if", [32.5, 20.0, 6.0, 21.0], 22.0, "amount")
A4_PIXELS = 688  # 210 mm less the margins


def table(page, selector):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim().split('\\n')[0]))"
    return page.eval_on_selector_all(f"{selector} tbody tr", script)


def by_name(page, selector):
    return {name: cells for name, *cells in table(page, selector)}


def assert_sound(page):
    assert not re.search(r"\b(nan|inf|None)\b|&lt;|&#", page.inner_text("body"))
    assert page.evaluate("[...document.links].every(link => document.getElementById(link.hash.slice(1)))")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PIXELS


@pytest.mark.parametrize("weight", [None, "weight"])
def test_the_figures_are_those_of_evaluate(show, weight):
    page, expected = show(RULES.report(ROWS, sample_weight=weight)), RULES.evaluate(ROWS, None, weight)
    results = by_name(page, "#headline")
    assert results["Accuracy"][:2] == [f"{expected.accuracy:.1%}", f"{expected.baseline:.1%}"]
    assert results["AUC"][:2] == [f"{expected.auc:.3f}", "0.500"]
    assert results["F1"][:2] == [f"{expected.f1:.3f}", "0.000"]
    shares = (expected.fraction_overlap, expected.fraction_uncovered, expected.fraction_classes)
    assert [row[1] for row in table(page, "#interpretability")] == [
        "4",
        "1.25",
        *map("{:.1%}".format, shares),
    ]
    assert [row[6] for row in table(page, "#rules")] == [f"{rule.precision:.1%}" for rule in expected.by_rule]
    assert ("sum of weights" in page.inner_text("#model")) == bool(weight)
    assert_sound(page)


def test_the_counts_are_those_of_the_rows(show):
    page, fired = show(RULES.report(ROWS)), covers(ROWS)
    counts = [
        [own.sum(), (deciding(ROWS) == place).sum(), (own & (fired.sum(axis=0) == 1)).sum()]
        for place, own in enumerate(fired)
    ]
    assert [list(map(int, row[3:6])) for row in table(page, "#rules")[:-1]] == counts
    assert [list(map(int, row[1:])) for row in table(page, "#overlap")] == (
        fired.astype(int) @ fired.T
    ).tolist()
    confusion = pd.crosstab(ROWS.y, predictions(ROWS)).to_numpy().tolist()
    assert [list(map(int, row[1:])) for row in table(page, "#matrix")] == confusion


def test_each_group_has_its_own_figures_and_the_missing_come_last(show):
    rows = ROWS.assign(region=ROWS.region.where(ROWS.region != "east"), said=predictions(ROWS))
    groups = by_name(show(RULES.report(rows, by="region")), "#breakdown")
    assert list(groups) == ["north", "west", "missing", "All rows"]
    for name, own in rows.fillna("missing").groupby("region"):
        actual, said = own.y == "yes", own.said == "yes"
        shares = actual, said, actual == said, actual[said], said[actual], said[~actual]
        assert groups[name][:7] == [str(len(own)), *(f"{share.mean():.1%}" for share in shares)]


@pytest.mark.parametrize(("n_small", "pooled"), [(1, []), (2, ["2 small groups"])])
def test_a_group_of_under_five_rows_is_never_named(show, n_small, pooled):
    codes = np.full(len(ROWS), 2, np.int32)
    codes[: 4 * n_small] = np.arange(4 * n_small) // 4
    tally = tally_of(RULES, ROWS, groups=Categories(codes, ("Ada", "Bo", "rest")))
    html = report_html(RULES.model, tally, "name")
    assert "Ada" not in html
    assert list(by_name(show(html), "#breakdown")) == ["rest", *pooled, "All rows"]


def test_drifted_rules_are_named_at_the_top(show):
    assert "No rule is flagged" in show(RULES.report(ROWS)).inner_text("#findings")
    rows = ROWS.assign(y=ROWS.y.where(ROWS.a > 0.3, "yes"))
    page = show(RULES.report(rows))
    before = RULES.rules[2].precision
    assert f"Rule 3: precision went from {before:.1%} to 0.0%." in page.inner_text("#findings")
    assert by_name(page, "#drift-rules")["3"][3:] == ["drift 0.0%", "precision fell"]


def test_a_column_that_moved_is_named_with_the_rules_that_use_it(show):
    page = show(RULES.report(ROWS.assign(c=ROWS.c + 0.3)))
    before, now = (f"{(cells > 0.7).mean():.1%}" for cells in (made_up_rows().c, ROWS.c + 0.3))
    finding = f"Column c has moved, which flags rule 2: rows with c > 0.7 went from {before} to {now}."
    assert finding in page.inner_text("#findings")
    columns = by_name(page, "#drift-columns")
    assert columns["c"] == ["rule 2", "c > 0.7", before, f"drift {now}"]
    assert (columns["a"][0], "drift" in columns["a"][3]) == ("rules 1 and 3", False)
    assert by_name(page, "#drift-rules")["2"][4].startswith("c moved; coverage rose")


def test_labels_that_the_model_never_saw_get_a_row_and_a_warning(show):
    with pytest.warns(UserWarning, match="maybe"):
        page = show(RULES.report(ROWS.assign(y=ROWS.y.where(ROWS.index >= 30, "maybe"))))
    assert sum(map(int, by_name(page, "#matrix")["unknown label"])) == 30
    assert "never saw the label of 30 rows" in page.inner_text("body")


def test_rows_of_one_class_have_no_auc(show):
    page = show(RULES.report(ROWS[ROWS.y == "no"], by="region"))
    assert by_name(page, "#headline")["AUC"][0] == "\N{EN DASH}"
    assert "Only one class" in page.inner_text("body")
    assert_sound(page)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"form": "list"}, "share of the rows that it decides"),
        ({"form": "segments"}, "Risk segments"),
        ({"form": "cnf", "rules": RULES.rules[:2]}, "and ((c <= 0.7 or c is null))"),
        ({"rules": ()}, "Every row gets the same prediction"),
        ({"cut_short": True, "notes": ("A note.",), "target": None}, "Cut short"),
    ],
    ids=["list", "segments", "cnf", "no rules", "cut short"],
)
def test_every_kind_of_model_is_described(show, changes, words):
    page = show(RuleSet(replace(RULES.model, **changes)).report(ROWS, "y", by="region"))
    assert words in page.inner_text("body")
    assert_sound(page)


@pytest.mark.parametrize(("n_classes", "section"), [(26, "#matrix"), (60, "#mistakes")])
def test_three_hundred_rules_and_many_classes_fit_the_width_of_a4(show, n_classes, section):
    rows = made_up_rows(3000)
    names = np.array([f"a rather long name {number}" for number in range(n_classes)])
    rows["y"] = names[(rows.a * n_classes).astype(int)]
    lines = (
        f"if a > {0.99 - rule / 303} and b > 0.1 then '{names[-1 - rule * n_classes // 300]}'"
        for rule in range(300)
    )
    page = show(RuleSet.from_text("\n".join(lines), rows, "y").report(rows, by="region"))
    assert [len(table(page, part)) for part in ("#rules", "#overlap", section)] == [
        301,
        15,
        26 if n_classes == 26 else 15,
    ]
    assert table(page, "#overlap")[0][0].endswith("and 300")
    assert_sound(page)


def test_a_numeric_target_has_errors_in_place_of_confusion(show):
    page = show(AMOUNTS.report(ROWS, by="region"))
    errors = ROWS.amount - np.array([32.5, 20, 6, 21, 22])[deciding(ROWS)]
    expected = [(errors**2).mean() ** 0.5, errors.abs().mean(), AMOUNTS.evaluate(ROWS).r2, -errors.mean()]
    assert [float(row[1]) for row in table(page, "#headline")] == pytest.approx(expected, abs=0.051)
    for section, groups, column in (("#rules", deciding(ROWS), 6), ("#breakdown", ROWS.region, 2)):
        means = ROWS.amount.groupby(groups).mean().tolist()
        assert [float(row[column]) for row in table(page, section)[: len(means)]] == pytest.approx(
            means, abs=0.051
        )
    squares = (errors**2).groupby(deciding(ROWS)).sum().sort_values(ascending=False)
    assert [row[3] for row in table(page, "#errors")] == [f"{own / squares.sum():.1%}" for own in squares]
    assert page.locator("#confusion, #calibration").count() == 0
    assert_sound(page)


@pytest.mark.parametrize("n_others", [0, 200])
def test_the_amounts_of_under_five_rows_are_withheld(show, n_others):
    few = ROWS[deciding(ROWS) == 0][:4].assign(amount=777.7, region="south", weight=50.0)
    rows = pd.concat([few, ROWS[deciding(ROWS) > 0][:n_others].assign(weight=50.0)])
    html = AMOUNTS.report(rows, by="region", sample_weight="weight")
    assert not re.search(r"777|745\.2|south", html)
    page = show(html)
    assert table(page, "#rules")[0][-1] == "withheld"
    assert_sound(page)


@pytest.mark.parametrize(
    "text",
    [
        "o'brien",
        'a"b',
        "</title><script>alert(1)</script>",
        "<img src=x>&amp;{{7*7}}",
        "a\nb\x1b[31m\u202ec",
        "w" * 300,
    ],
    ids=["apostrophe", "quote", "script", "markup", "controls", "long"],
)
def test_names_values_labels_and_notes_stay_text(show, text):
    rows = pd.DataFrame({text: [text, "plain"] * 10, f"{text}!": [text, "z", "z", "z"] * 5})
    condition = f"{name_text(text)} = {label_text(text)}"
    rules = RuleSet.from_text(f"if {condition} then {label_text(text)} otherwise 'z'", rows, f"{text}!")
    rules = RuleSet(replace(rules.model, notes=(text,), learner=text))
    for html in (f"<meta charset=utf-8>{rules_html(rules.model)}", rules.report(rows, by=text)):
        assert not {"\x1b", "\u202e"} & set(html)
        page = show(html)
        assert {condition, label_text(text)} <= set(page.locator("code").all_inner_texts())
        assert page.locator("script, img").count() == 0
    spelled = text if text.isprintable() else "a\\nb\\x1b[31m\\u202ec"
    assert spelled in by_name(page, "#breakdown")
    assert spelled in page.locator("#model dd").all_inner_texts()
    assert page.title() == f"Validation report: {spelled}!"
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PIXELS


def test_a_right_to_left_name_does_not_turn_its_condition_round(show):
    rows = ROWS.rename(columns={"a": "גיל"})
    page = show(RuleSet.from_text("if \"גיל\" > 0.5 then 'yes'", rows, "y").report(rows))
    condition = page.locator("#rule-1 code").first
    name = condition.locator("bdi").bounding_box()
    assert name["x"] == pytest.approx(condition.bounding_box()["x"], abs=1)


def test_a_notebook_shows_training_figures_in_the_themes_colour(show):
    html = rules_html(RULES.model)
    page = show(f'<meta charset=utf-8><body style="color:rgb(1, 2, 3)">{html}')
    training = made_up_rows()
    first = training[covers(training)[0]]
    assert table(page, "table")[0][:5] == [
        "1",
        "if a > 0.6 and b <= 0.5",
        "'yes'",
        str(len(first)),
        f"{(first.y == 'yes').mean():.1%}",
    ]
    assert set(
        page.eval_on_selector_all("table *", "all => all.map(own => getComputedStyle(own).color)")
    ) == {"rgb(1, 2, 3)"}
    assert page.locator("style, script").count() == 0


def test_a_notebook_shortens_a_long_model_but_keeps_its_default(show):
    rows = table(show(rules_html(replace(AMOUNTS.model, rules=AMOUNTS.rules * 20))), "table")
    assert [row[0] for row in rows[-3:]] == ["50", "", "default"]
    assert rows[-2][1].startswith("30 more rules")
