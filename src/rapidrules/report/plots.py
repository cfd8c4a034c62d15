"""Pictures of a model. They use no pyplot, so they change neither its state nor its back end."""

import logging
import os
import textwrap
from collections.abc import Sequence
from functools import cache, partial
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rapidrules.atomic import FilePath, replacing
from rapidrules.errors import RulesError
from rapidrules.formats.literals import label_text, printable
from rapidrules.formats.text import condition_text, text_width
from rapidrules.rules.evaluation import count_text, share_text
from rapidrules.rules.model import Model, Rule

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "pdf")
DPI = 130
MAX_RULES = 30  # about a page
MAX_LINES = 6  # of one rule's conditions
LINE_LETTERS = 58
LABEL_LETTERS = 18
FONT = "DejaVu Sans Mono"  # it comes with matplotlib
FONT_SIZE = 9
LINE_INCHES = 0.17
LETTER_INCHES = FONT_SIZE * 0.61 / 72  # of the monospaced font
BAR_LETTERS = 26  # the width of a column of bars with their figures
LONGEST_BAR = 15
GREY, BLUE, ORANGE = "#6b7280", "#0072b2", "#d55e00"  # told apart with any colour vision
_LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}


# With a read-only home folder matplotlib turns to a temporary one, which works, and says so at length.
logging.getLogger("matplotlib").addFilter(lambda record: record.funcName != "_get_config_or_cache_dir")


def plot_rules(model: Model, path: FilePath | None = None, *, ax: "Axes | None" = None) -> "Figure":
    """A row for each rule, then the default: its conditions, its outcome, and the rows that it decides."""
    rules = (*model.rules[:MAX_RULES], model.default)
    premises = [_premise(rule, n, model) for n, rule in enumerate(rules[:-1], 1)] + [["    otherwise"]]
    outcomes = [_outcome(rule) for rule in rules]
    heights = [len(lines) + 0.7 for lines in premises]
    hidden = model.rules[MAX_RULES:]
    gap = 1.7 if hidden else 0.0
    tops = [sum(heights[:row]) for row in range(len(rules) - 1)] + [sum(heights[:-1]) + gap]
    middles = [top + height / 2 for top, height in zip(tops, heights, strict=True)]

    # One unit across is a letter, and one down is a line.
    outcome_at = max(44, *(text_width(line) for lines in premises for line in lines)) + 3
    rows_at = outcome_at + max(8, *map(text_width, outcomes)) + 5
    quality_at = rows_at + BAR_LETTERS
    width, top, bottom = quality_at + BAR_LETTERS, -2.0, sum(heights) + gap
    is_own = ax is None
    figure, ax = _axes(ax, width * LETTER_INCHES + 0.2, (bottom - top) * LINE_INCHES + 0.2)
    ax.set(xlim=(0, width), ylim=(bottom, top))
    ax.set_axis_off()
    room = ax.bbox.width / (width * LETTER_INCHES), ax.bbox.height / ((bottom - top) * LINE_INCHES)
    size = FONT_SIZE if is_own else FONT_SIZE * min(1, min(room) / figure.dpi)

    def write(x: float, y: float, text: str, **style: Any) -> None:
        ax.text(x, y, text, size=size, family=_families(text), va="center", **_LITERAL, **style)

    quality = "precision on them" if model.classes else "mean ± spread"
    headings = ("the first rule that fires decides", "then", "rows decided", quality)
    for x, heading in zip((0.5, outcome_at, rows_at, quality_at), headings, strict=True):
        write(x, -1, heading, weight="bold")
    colours = _colours(model, rules)
    for row, (lines, outcome, y) in enumerate(zip(premises, outcomes, middles, strict=True)):
        ax.axhline(tops[row], color="#d1d5db", linewidth=0.6)
        write(0.5, y, "\n".join(lines))
        ax.plot(outcome_at + 0.6, y, "s", color=colours[row], markersize=size * 0.8)
        write(outcome_at + 2, y, outcome)
    if hidden:
        ax.axhline(tops[-1] - gap, color="#d1d5db", linewidth=0.6)
        more = f"{len(hidden):,} more {'rule' if len(hidden) == 1 else 'rules'}"
        write(0.5, tops[-1] - gap / 2, f"    … and {more}", color=GREY)
        write(rows_at, tops[-1] - gap / 2, count_text(sum(rule.decided for rule in hidden)), color=GREY)

    def bars(x: float, shares: Sequence[float], texts: Sequence[str]) -> None:
        lengths = [share * LONGEST_BAR for share in shares]
        ax.barh(middles, lengths, height=0.9, left=x, color=colours)
        for y, length, text in zip(middles, lengths, texts, strict=True):
            write(x + length + 0.6, y, text)

    most = max(rule.decided for rule in rules) or 1
    bars(rows_at, [rule.decided / most for rule in rules], [count_text(rule.decided) for rule in rules])
    if model.classes:
        shares = [(rule.decided_precision or 0) if rule.decided else 0 for rule in rules]
        bars(
            quality_at,
            shares,
            [share_text(s) if r.decided else "" for s, r in zip(shares, rules, strict=True)],
        )
    else:
        for rule, y, colour, (x, reach) in zip(rules, middles, colours, _spans(rules), strict=True):
            ax.errorbar(quality_at + x, y, xerr=reach, fmt="o", color=colour, markersize=size * 0.55)
            write(width - 0.5, y, f"±{_amount(rule.spread or 0)}", ha="right")
    return _saved(figure, path)


def plot_path(
    points: Sequence[tuple[int, float]],
    chosen: int,
    path: FilePath | None = None,
    *,
    ax: "Axes | None" = None,
    score_name: str,
) -> "Figure":
    """The score against the size. `points` are (n_conditions, score), and `chosen` is an n_conditions."""
    from matplotlib.ticker import MaxNLocator

    if not points:
        raise RulesError("this model has no path to plot: no sizes were compared when it was fitted")
    sizes, scores = zip(*sorted(points), strict=True)
    figure, ax = _axes(ax, 6.4, 3.8)
    ax.plot(sizes, scores, "o-", color=BLUE, markersize=4)
    label = f"chosen: {chosen:,} {'condition' if chosen == 1 else 'conditions'}"
    ax.axvline(chosen, color=ORANGE, linestyle="--", linewidth=1, label=label)
    if at_chosen := [score for size, score in points if size == chosen]:
        ax.plot(chosen, max(at_chosen), "o", color=ORANGE, markersize=9)
    ax.set_xlabel("conditions")
    ax.set_ylabel(_drawable(score_name), family=["sans-serif", *_families(score_name)], **_LITERAL)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.spines[["top", "right"]].set_visible(False)
    ax.grid(axis="y", alpha=0.3)
    ax.legend(loc="lower right", frameon=False)
    return _saved(figure, path)


def _premise(rule: Rule, number: int, model: Model) -> list[str]:
    """Lines that break between conditions where they can."""
    start = f"{number:>2}  {'else if' if model.form != 'set' and number > 1 else 'if'}"
    tests = [_drawable(condition_text(test)) for test in rule.conditions] or ["true"]
    lines = [f"{start} {tests[0]}"]
    for test in tests[1:]:
        if len(joined := f"{lines[-1]} and {test}") <= LINE_LETTERS:
            lines[-1] = joined
        else:
            lines.append(f"      and {test}")
    lines = [part for line in lines for part in textwrap.wrap(line, LINE_LETTERS, subsequent_indent=" " * 10)]
    if len(lines) > MAX_LINES:
        count = f"{rule.n_conditions} {'condition' if rule.n_conditions == 1 else 'conditions'}"
        lines[MAX_LINES - 1 :] = [f"      … ({count} in all)"]
    return lines


def _outcome(rule: Rule) -> str:
    text = _drawable(label_text(rule.outcome)) if rule.spread is None else _amount(float(rule.outcome))
    half = LABEL_LETTERS // 2  # labels often differ only at their ends
    return text if len(text) <= LABEL_LETTERS else f"{text[:half]}…{text[1 - half :]}"


def _amount(number: float) -> str:
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e7 else f"{number:.4g}"


def _colours(model: Model, rules: Sequence[Rule]) -> list[Any]:
    from matplotlib import colormaps

    if not model.classes:
        return [colormaps["viridis"](0.85 * x / LONGEST_BAR) for x, _ in _spans(rules)]
    if model.pos_label is not None:
        return [ORANGE if rule.outcome == model.pos_label else BLUE for rule in rules]
    palette = [*map(colormaps["tab10"], range(10)), *map(colormaps["tab20b"], range(20)), GREY]  # one a row
    shown = list(dict.fromkeys(rule.outcome for rule in rules))
    return [palette[shown.index(rule.outcome)] for rule in rules]


def _spans(rules: Sequence[Rule]) -> list[tuple[float, float]]:
    """Each rule's mean and spread, in letters along one scale."""
    pairs = [(float(rule.outcome), rule.spread or 0) for rule in rules]
    low, high = min(mean - spread for mean, spread in pairs), max(mean + spread for mean, spread in pairs)
    scale = LONGEST_BAR / (high - low or 1)
    return [((mean - low) * scale, spread * scale) for mean, spread in pairs]


def _axes(ax: "Axes | None", width: float, height: float) -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure

    if ax is not None:
        return ax.figure.figure, ax  # a subfigure's figure is the whole one
    figure = Figure(figsize=(width, height), layout="constrained")
    vars(figure)["_repr_png_"] = partial(_png, figure)  # a notebook shows a bare figure only through pyplot
    return figure, figure.add_subplot()


def _png(figure: "Figure") -> bytes:
    image = BytesIO()
    figure.savefig(image, format="png", dpi=DPI)
    return image.getvalue()


def _drawable(text: str) -> str:
    """With an escape for each letter that no installed font has, which would be drawn as an empty box."""
    return "".join(c if c.isascii() or _font_with(c) else ascii(c)[1:-1] for c in printable(text))


def _families(text: str) -> list[str]:
    found = (_font_with(letter) for letter in text if not letter.isascii())
    return list(dict.fromkeys([FONT, *filter(None, found)]))


@cache
def _font_with(letter: str) -> str | None:
    return next((family for family, letters in _fonts() if ord(letter) in letters), None)


@cache
def _fonts() -> list[tuple[str, frozenset[int]]]:
    """The upright fonts of normal weight, the plots' own first, and the letters that each has."""
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

    plain = {font.name for font in fontManager.ttflist if font.style == "normal" and font.weight == 400}
    # Matplotlib's fonts for mathematics put other signs in letters' places, and its last resort has boxes.
    others = sorted(name for name in plain if not name.startswith(("cm", "STIX", "Last Resort", FONT)))
    files = ((name, findfont(FontProperties(family=[name]))) for name in (FONT, *others))
    return [(name, frozenset(get_font(file).get_charmap())) for name, file in files]


def _saved(figure: "Figure", path: FilePath | None) -> "Figure":
    if path is not None:
        ending = Path(path).suffix.lower().removeprefix(".")
        if ending not in FORMATS:
            raise RulesError(f"cannot save a plot as {os.fspath(path)!r}: end its name in .png, .svg or .pdf")
        with replacing(path) as temporary:
            figure.savefig(temporary, format=ending, dpi=DPI)
    return figure
