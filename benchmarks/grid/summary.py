"""What a run shows, as Markdown."""

from collections.abc import Iterable, Sequence

from benchmarks.grid.cells import AXES, EXPORTS, GROWN, REFERENCE, Cell
from benchmarks.grid.measuring import Result

SHOWN = 5
# A difference is within the clock's noise if it is below these seconds, or this share of the conversion.
NOISE_SECONDS, NOISE_SHARE = 0.002, 0.15

GAPS = (
    "A gap is an interface's time, less its conversion, over the least time that any interface takes for "
    "the same work. Conversion is timed apart, with the libraries' own calls: the columns that the operation "
    "reads to Arrow, text to codes, and a table of results back. For a command it also has reading and "
    "writing the files, and the same command's time on 100 rows. The command's fit also fits on four fifths "
    f"of the rows, for its estimate. Differences under {NOISE_SECONDS * 1000:g} ms, or "
    f"{NOISE_SHARE:.0%} of the conversion, are left out as noise. Overall is the whole time over the "
    "conversion plus the best time."
)


def gaps(results: Sequence[Result]) -> list[tuple[float, Result, Result]]:
    """Each gap with its result and the best one, the worst first."""
    best: dict[Cell, Result] = {}
    for result in sorted(results, key=lambda result: result.seconds):
        best.setdefault(result.cell._replace(interface=""), result)
    found = []
    for result in results:
        rival, net = best[result.cell._replace(interface="")], result.seconds - result.conversion
        is_clear = net - rival.seconds > max(NOISE_SECONDS, NOISE_SHARE * result.conversion)
        if is_clear and result.cell.operation not in EXPORTS:
            found.append((net / rival.seconds, result, rival))
    return sorted(found, key=lambda gap: -gap[0])


def ratios(results: Sequence[Result], axis: str, value: int) -> list[tuple[float, Result, Result]]:
    """The time with `value` on an axis over the time with 1 there, and both results. The highest is first."""
    by_cell = {result.cell: result for result in results}
    pairs = [
        (by_cell.get(own.cell._replace(**{axis: 1})), own)
        for own in results
        if getattr(own.cell, axis) == value
    ]
    found = [(after.seconds / before.seconds, before, after) for before, after in pairs if before]
    return sorted(found, key=lambda ratio: -ratio[0])


def summarise(results: Sequence[Result]) -> str:
    worst = {own.cell.interface: (gap, own, best) for gap, own, best in reversed(gaps(results))}
    gap_rows = [
        [
            *_names(own),
            f"{own.n_rows:,}",
            *map(_figure, (own.seconds, own.conversion, best.seconds)),
            f"{gap:.1f}",
            f"{own.seconds / (own.conversion + best.seconds):.1f}",
        ]
        for gap, own, best in sorted(worst.values(), key=lambda found: -found[0])
    ]
    growth_rows = [
        [*_names(after), _figure(before.seconds), _figure(after.seconds), f"{ratio:.1f}"]
        for ratio, before, after in ratios(results, "scale", GROWN)[:SHOWN]
    ]
    gains: dict[str, list[str]] = {}
    for ratio, _, after in ratios(results, "threads", 2):
        gains.setdefault(after.cell.operation, []).append(f"{1 / ratio:.2f}")
    gain_rows = [[name, gains[name][0], gains[name][-1]] for name in AXES["operation"] if name in gains]
    names = ["operation", "input", "interface"]
    return "\n\n".join(
        [
            "### Seconds / extra MB, from Arrow on one thread",
            _overview(results),
            "### Each interface's worst gap",
            GAPS,
            _markdown([*names, "rows", "seconds", "conversion", "best", "gap", "overall"], gap_rows),
            "### The worst growth for ten times the rows",
            _markdown([*names, "seconds", "on ten times", "growth"], growth_rows),
            "### The speed-up from a second thread",
            _markdown(["operation", "least", "most"], gain_rows),
        ]
    )


def _overview(results: Sequence[Result]) -> str:
    usual = {
        (own.cell.operation, own.cell.input): own
        for own in results
        if (own.cell.interface, own.cell.scale, own.cell.threads) == (REFERENCE, 1, 1)
    }
    sizes = {name: own.n_rows for (_, name), own in usual.items()}
    figures = {key: f"{_figure(own.seconds)} / {own.mb:.0f}" for key, own in usual.items()}
    rows = [
        [operation, *(figures.get((operation, name), "") for name in sizes)]
        for operation in dict.fromkeys(operation for operation, _ in usual)
    ]
    return _markdown(["operation", *(f"{name} ({n_rows:,} rows)" for name, n_rows in sizes.items())], rows)


def _names(result: Result) -> list[str]:
    return [result.cell.operation, result.cell.input, result.cell.interface]


def _figure(seconds: float) -> str:
    return f"{seconds:.{2 if seconds >= 0.1 else 3 if seconds >= 0.01 else 4}f}"


def _markdown(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(lines) if len(lines) > 2 else "None in this run."
