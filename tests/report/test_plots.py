import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from rapidrules.errors import RulesError
from rapidrules.report.plots import plot_path, plot_rules
from rapidrules.rules.conditions import OneOf, Range
from tests.formats.models import CHURN, relabelled

pytestmark = pytest.mark.filterwarnings("error")

POINTS = [(6, 0.82), (0, 0.6), (2, 0.78), (11, 0.81)]


def words(figure):
    return [text.get_text() for text in figure.axes[0].texts]


def with_conditions(model, *conditions):
    return replace(model, rules=(replace(model.rules[0], conditions=conditions),))


def test_each_rule_has_its_conditions_rows_and_precision():
    figure = plot_rules(CHURN)
    assert " 1  if contract = 'monthly' and tenure <= 6" in words(figure)
    assert words(figure)[-8:] == ["612", "200", "1", "4,790", "74%", "55%", "100%", "83%"]
    rows, precisions = ([bar.get_width() for bar in bars] for bars in figure.axes[0].containers)
    assert [width / rows[-1] * 4790 for width in rows] == pytest.approx([612, 200, 1, 4790])
    assert [width / precisions[2] for width in precisions] == pytest.approx([0.74, 0.55, 1, 0.83])


def test_rules_share_a_colour_when_they_share_an_outcome():
    yes, also_yes, no, also_no = (bar.get_facecolor() for bar in plot_rules(CHURN).axes[0].containers[0])
    assert yes == also_yes != no == also_no


def test_without_rules_only_the_default_is_shown():
    assert words(plot_rules(replace(CHURN, rules=())))[4:] == ["    otherwise", "'no'", "4,790", "83%"]


def test_many_rules_are_counted_and_many_classes_told_apart():
    rules = tuple(replace(CHURN.rules[1], outcome=n % 26) for n in range(300))
    default = replace(CHURN.default, outcome=0)
    figure = plot_rules(
        replace(CHURN, classes=tuple(range(26)), pos_label=None, rules=rules, default=default)
    )
    assert {"    … and 270 more rules", "54,000", "    otherwise"} <= set(words(figure))
    assert len({bar.get_facecolor() for bar in figure.axes[0].containers[0]}) == 26


def test_a_numeric_target_shows_means_and_spreads():
    rule, default = (replace(CHURN.rules[0], outcome=n, spread=n / 4, probabilities=()) for n in (10.0, 2e4))
    figure = plot_rules(replace(CHURN, classes=(), pos_label=None, rules=(rule,), default=default))
    assert {"10", "±2.5", "20,000", "±5,000"} <= set(words(figure))


def test_a_long_rule_is_cut_and_no_text_overlaps_or_leaves_the_figure():
    conditions = [Range("long name " * 9, above=float(n)) for n in range(20)]
    figure = plot_rules(with_conditions(relabelled("no", "yes" * 40), *conditions))
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert "20 conditions in all" in words(figure)[4]
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


@pytest.mark.parametrize(("ending", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_awkward_text_is_saved_as_text_without_warnings(tmp_path, ending, start):
    values = ("$\\frac$", "--><script>", "a\n\x1b", "東京")
    path = tmp_path / f"rules.{ending}"
    figure = plot_rules(with_conditions(relabelled("_no", "$\\oops$"), OneOf("$x$", values)), path)
    assert {"'_no'", "'$\\oops$'"} <= set(words(figure))
    assert path.read_bytes().startswith(start)
    assert list(tmp_path.iterdir()) == [path]
    if ending == "SVG":
        assert not ElementTree.parse(path).findall(".//{*}script")


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(RulesError, match=r"\.png, \.svg or \.pdf"):
        plot_rules(CHURN, tmp_path / "rules.json")
    assert not list(tmp_path.iterdir())


def test_given_axes_are_drawn_on_and_their_whole_figure_returned():
    figure = Figure()
    left, right = (part.add_subplot() for part in figure.subfigures(1, 2))
    assert plot_rules(CHURN, ax=left) is figure
    assert plot_path(POINTS, 6, ax=right, score_name="f1") is figure
    assert (len(left.containers), right.get_ylabel()) == (2, "f1")


def test_the_path_runs_by_size_and_marks_the_choice(tmp_path):
    ax = plot_path(POINTS, 6, tmp_path / "path.png", score_name="$\\oops$\n東").axes[0]
    assert ax.lines[0].get_xydata().tolist() == [[0, 0.6], [2, 0.78], [6, 0.82], [11, 0.81]]
    assert ax.lines[-1].get_xydata().tolist() == [[6, 0.82]]
    assert ax.get_legend().get_texts()[0].get_text() == "chosen: 6 conditions"


def test_an_empty_path_is_refused():
    with pytest.raises(RulesError, match="no path"):
        plot_path([], 0, score_name="accuracy")


def test_a_notebook_gets_an_image_without_pyplot():
    script = (
        "import sys; from rapidrules.report.plots import plot_path\n"
        "print('matplotlib' in sys.modules)\n"
        "image = plot_path([(1, 0.5)], 1, score_name='f1')._repr_png_()\n"
        "print(image[1:4], 'matplotlib.pyplot' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.split() == ["False", "b'PNG'", "False"]
