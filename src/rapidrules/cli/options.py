"""The learners' settings as options, made from their dataclasses."""

import csv
import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import Field, fields
from types import UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from cyclopts import Parameter

from rapidrules.errors import RulesError
from rapidrules.settings import LEARNERS, Settings


def with_settings_options(command: Callable[..., None]) -> Callable[..., None]:
    """Put `--learner` and an option for each setting in the place of the command's `**options`."""
    takers: dict[str, dict[str, Field[Any]]] = {}
    for learner, settings in LEARNERS.items():
        for declared in fields(settings):
            takers.setdefault(declared.name, {})[learner] = declared
    meaning = f"How rules are found: {', '.join(LEARNERS)}. Default: {next(iter(LEARNERS))}."
    parameters = [p for p in inspect.signature(command).parameters.values() if p.kind is not p.VAR_KEYWORD]
    parameters.append(_keyword("learner", Annotated[str | None, Parameter(metavar="NAME", help=meaning)]))
    parameters += [_option(name, by_learner) for name, by_learner in takers.items()]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


def settings_from(options: Mapping[str, Any]) -> Settings:
    """The checked settings of the chosen learner. An option that was not given is absent or None."""
    given = {name: value for name, value in options.items() if value is not None}
    learner = given.pop("learner", next(iter(LEARNERS)))
    if learner not in LEARNERS:
        raise RulesError(f"there is no learner {learner!r}: choose {' or '.join(LEARNERS)}")
    types = _types(learner)
    for name in given:
        if name not in types:
            takers = " or ".join(other for other in LEARNERS if name in _types(other))
            raise RulesError(
                f"{learner} has no option {_flag(name)}: leave it out, or use --learner {takers}"
            )
    settings = LEARNERS[learner](**{name: _read(value, types[name]) for name, value in given.items()})
    try:
        settings.check()
    except RulesError as error:
        # What follows "not" is the user's own value, which may spell a setting too.
        complaint, *given_value = re.split(r"(?=, not (?!for ))", str(error), maxsplit=1)
        complaint = re.sub(r"\w+", lambda word: _flag(word[0]) if word[0] in types else word[0], complaint)
        raise RulesError("".join([complaint, *given_value])) from None
    return settings


def _types(learner: str) -> dict[str, Any]:
    return {declared.name: declared.type for declared in fields(LEARNERS[learner])}


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _option(name: str, by_learner: Mapping[str, Field[Any]]) -> inspect.Parameter:
    """Values arrive as text, since their type, like their default, may depend on the learner."""
    kinds = [kind for declared in by_learner.values() for kind in _alternatives(declared.type)]
    arrives_as: Any = str
    metavar: str | None = "N" if int in kinds or float in kinds else "VALUE"
    if bool in kinds:
        arrives_as, metavar = bool, None
    elif any(get_origin(kind) in (Sequence, Mapping) for kind in kinds):
        arrives_as, metavar = list[str], "LIST"
    described = Parameter(metavar=metavar, help=_help(by_learner), group="Settings")
    return _keyword(name, Annotated[arrives_as | None, described])


def _help(by_learner: Mapping[str, Field[Any]]) -> str:
    learners_by_meaning: dict[str, list[str]] = {}
    for learner, declared in by_learner.items():
        learners_by_meaning.setdefault(_meaning(declared), []).append(learner)
    return " ".join(
        meaning if len(learners) == len(LEARNERS) else f"For {', '.join(learners)}: {meaning}"
        for meaning, learners in learners_by_meaning.items()
    )


def _meaning(declared: Field[Any]) -> str:
    sentences = [declared.metadata["help"]]
    if get_origin(declared.type) is Literal:
        sentences.append(f"One of {', '.join(map(str, get_args(declared.type)))}.")
    if any(get_origin(kind) in (Sequence, Mapping) for kind in _alternatives(declared.type)):
        sentences.append("Separate with commas.")
    if declared.default is not None:
        sentences.append(f"Default: {declared.default}.")
    return " ".join(sentences)


def _alternatives(kind: Any) -> tuple[Any, ...]:
    return get_args(kind) if get_origin(kind) in (Union, UnionType) else (kind,)


def _read(given: str | list[str] | bool, kind: Any) -> Any:
    """What cannot be read stays as it came, for `Settings.check` to say what was expected."""
    kinds = _alternatives(kind)
    if isinstance(given, list):
        words = [word for kind in kinds if get_origin(kind) is Literal for word in get_args(kind)]
        lists = [kind for kind in kinds if get_origin(kind) is Sequence]
        mappings = [kind for kind in kinds if get_origin(kind) is Mapping]
        items = [item for text in given for item in split_list(text)]
        if mappings and all("=" in item for item in items):
            return _read_pairs(items, get_args(mappings[0])[1])
        if given[-1] in words or not lists:
            return _read(given[-1], kind)
        return [_read(item, get_args(lists[0])[0]) for item in items]
    if given == "none" and type(None) in kinds and str not in kinds:
        return None
    for number in (int, float):
        if number in kinds and isinstance(given, str):
            with suppress(ValueError):
                return number(given)
    return given


def _read_pairs(items: list[str], kind: Any) -> dict[str, Any]:
    """`NAME=VALUE`. Where a name takes a list, it may come more than once."""
    values: dict[str, list[str]] = {}
    for name, _, value in (item.rpartition("=") for item in items):
        values.setdefault(name, []).append(value)
    return {name: _read(texts, kind) for name, texts in values.items()}


def split_list(text: str) -> list[str]:
    """As a line of CSV, so that a name with a comma can go in double quotes."""
    try:
        return [item for item in next(csv.reader([text], skipinitialspace=True)) if item]
    except csv.Error:
        return [text]
