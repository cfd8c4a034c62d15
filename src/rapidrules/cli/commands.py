"""The commands, and the parser that chooses among them."""

from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, MissingArgumentError, Parameter

from rapidrules.cli.adopt import adopt
from rapidrules.cli.export import export
from rapidrules.cli.fit import fit
from rapidrules.cli.score import evaluate, predict, report

COMMANDS: tuple[Callable[..., None], ...] = (fit, predict, evaluate, report, export, adopt)


def run(arguments: Sequence[str] | None) -> str | None:
    """Run the command that the arguments name, or else give what is wrong with them."""
    try:
        _app()(arguments, print_error=False, exit_on_error=False)
    except CycloptsError as error:
        return " ".join(_complaint(error).split())
    return None


def _app() -> App:
    app = App(
        name="rapidrules",
        help="Turn a table into a few if-then rules that a person can read, edit, audit and deploy.",
        version=_version,
        help_format="plaintext",  # importing a Markdown parser would double the time of --help
        default_parameter=Parameter(negative_iterable=(), json_list=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, command in enumerate(COMMANDS):
        app.command(command, sort_key=place)
    return app


def _complaint(error: CycloptsError) -> str:
    if isinstance(error, MissingArgumentError) and error.argument and error.argument.parameter.help:
        return f"{error.argument.name} is missing. {error.argument.parameter.help}"
    return str(error)


def _version() -> str:
    from importlib.metadata import version

    return version("rapidrules")
