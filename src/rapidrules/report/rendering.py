"""The templates, and the filters that turn figures and users' text into HTML."""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from rapidrules.formats import literals, text
from rapidrules.report.figures import judged_in_order
from rapidrules.rules.evaluation import count_text, share_text
from rapidrules.rules.model import Model

NO_FIGURE = "\N{EN DASH}"
AMOUNT_DIGITS = 3  # of the target's spread, which sets the decimals of every amount
_QUOTED = re.compile(r"""((?:'[^']*')+|(?:"[^"]*")+)""")


def render(template: str, model: Model, **context: Any) -> str:
    rules = (*model.rules, model.default)
    spread = max(rule.spread or 0 for rule in rules)
    return (
        _environment()
        .get_template(template)
        .render(
            model=model,
            rules=rules,
            in_order=judged_in_order(model),
            notes=(text.CUT_SHORT, *model.notes) if model.cut_short else model.notes,
            formula=text.model_text(model).splitlines()[-len(rules) - 1 :] if model.form == "cnf" else None,
            amount=_or_no_figure(lambda value: amount_text(value, spread)),
            **context,
        )
    )


def amount_text(amount: float, spread: float) -> str:
    """To the decimals that matter beside `spread`, so that a column of amounts lines up."""
    if not 1e-6 <= spread < 1e12 or abs(amount) >= 1e15:
        return f"{amount:.7g}"
    return f"{amount:z,.{max(0, AMOUNT_DIGITS - 1 - math.floor(math.log10(spread)))}f}"


def _code(spelled: str) -> Markup:
    """Quoted parts are isolated, or a right-to-left name would turn `x > 3` round on the page."""
    parts = (
        Markup("<bdi>{}</bdi>").format(part) if place % 2 else part
        for place, part in enumerate(_QUOTED.split(spelled))
    )
    return Markup("<code>{}</code>").format(Markup().join(parts))


def _or_no_figure(spell: Callable[..., str]) -> Callable[..., str]:
    return lambda value, *more: NO_FIGURE if value is None or math.isnan(value) else spell(value, *more)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("rapidrules.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        code=_code,
        column=lambda name: _code(literals.name_text(name)),
        condition=lambda condition: _code(text.condition_text(condition)),
        label=lambda label: _code(literals.label_text(label)),
        printable=literals.printable,
        rows=text.rows_text,
        weight=_or_no_figure(count_text),
        share=_or_no_figure(lambda share: share_text(round(share, 12), 1)),  # sums of weights may miss 1
        decimals=_or_no_figure(lambda value, places: f"{value:z,.{places}f}"),
    )
    return environment
