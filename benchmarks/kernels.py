"""The hot kernels beside the machine's popcount rate, as compiled for it and with AVX-512 switched off."""

import os
import subprocess
import sys
import timeit
from tempfile import TemporaryDirectory

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_features

from rapidrules import DecisionSetClassifier
from rapidrules.coverage.intrinsics import popcount
from rapidrules.coverage.rows import collect_rows
from rapidrules.coverage.runs import lay_out
from rapidrules.learners.search.close_look import CloseSearcher
from rapidrules.learners.search.efforts import EFFORTS
from rapidrules.learners.search.limits import Limits
from rapidrules.learners.search.losses import class_losses, error_loss
from rapidrules.learners.search.plan import Plan
from rapidrules.learners.search.scan import Taste
from rapidrules.run import Run
from rapidrules.tables.training import training_table

N_ROWS, N_COLUMNS, N_COVERS = 1 << 15, 20, 64


@numba.njit
def _bare_popcounts(left, right):
    total = 0
    for one in range(len(left)):
        for other in range(len(right)):
            ours, theirs = left[one], right[other]
            for word in range(len(ours)):
                total += popcount(ours[word] & theirs[word])
    return total


def _per_ns(n_items: int, work) -> float:
    work()
    return n_items / (1e9 * min(timeit.repeat(work, number=1, repeat=30)))


def measure() -> str:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(N_ROWS, N_COLUMNS))
    y = X[:, :5].sum(axis=1) + rng.normal(size=N_ROWS) > 0
    rows, settings = collect_rows(training_table(X, y), 0, Run()), DecisionSetClassifier(n_jobs=1)
    runs = lay_out(rows)
    covers = rng.integers(0, 2**63, (N_COVERS, len(runs.powers)), np.uint64)
    bare = _per_ns(N_COVERS * covers.size, lambda: _bare_popcounts(covers, covers))
    weighted = _per_ns(N_COVERS * covers.size, lambda: runs.count_shared(covers, covers, Run()))

    plan = Plan(rows, Limits.of(settings, rows), EFFORTS["medium"], False, 0, Run())
    task = plan.task(error_loss(np.ones(2), rows.class_counts))
    searcher, taste = CloseSearcher(task, 0), Taste(True, 1.0, 1, 0, 0, 0.0, False, True)
    page = searcher._open(1, class_losses(task.loss, 1), 0)
    cells = _per_ns(N_ROWS * N_COLUMNS, lambda: searcher._histogram(page, taste, rows.everyone))
    # By popcount, a cell would cost a 64th of a word for each cut of its column, on each of two sides.
    as_words = cells * 2 * (len(task.slots.last_bins) / N_COLUMNS) / 64
    fit = 1e-9 / _per_ns(1, lambda: settings.fit(X, y))
    return (
        f"{bare:.2f} | {weighted:.2f} ({weighted / bare:.0%}) | {cells:.2f} | "
        f"{as_words:.2f} ({as_words / bare:.0%}) | {fit:.3f}"
    )


def main() -> None:
    if sys.argv[1:] == ["--here"]:
        print(measure())
        return
    features = get_host_cpu_features()
    print(
        f"This processor has {'' if features.get('avx512f') else 'no '}AVX-512. Rates are for a nanosecond.\n"
    )
    print(
        "| compiled for | bare popcount, words | weighted popcount | histogram, cells | as words | a fit, s |"
    )
    print("| --- | --- | --- | --- | --- | --- |")
    narrow = ",".join(f"{'+' if on and 'avx512' not in name else '-'}{name}" for name, on in features.items())
    targets = {
        "this processor": {},
        "no AVX-512": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": narrow},
    }
    for name, variables in targets.items():
        with TemporaryDirectory() as cache:
            environment = os.environ | variables | {"NUMBA_CACHE_DIR": cache}
            command = [sys.executable, "-m", "benchmarks.kernels", "--here"]
            print(f"| {name} | {subprocess.check_output(command, env=environment, text=True).strip()} |")


if __name__ == "__main__":
    main()
