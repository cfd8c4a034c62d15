"""How long the command line keeps its user waiting."""

import os
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.usage import measure

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "titanic.csv"
REPEATS = 5  # the median of these is steady to a few percent


def startup_seconds() -> dict[str, float]:
    program = Path(sys.executable).with_name("rapidrules")
    with TemporaryDirectory() as folder:
        model = Path(folder, "model.json")
        environment = os.environ | {"NUMBA_CACHE_DIR": str(Path(folder, "cache"))}

        def seconds(*command, repeats: int = REPEATS) -> float:
            def run() -> None:
                subprocess.run(command, env=environment, check=True, capture_output=True)

            return statistics.median(measure(run).seconds for _ in range(repeats))

        fit = (program, "fit", EXAMPLE, "--target", "survived", "--out", model)
        first, later = seconds(*fit, repeats=1), seconds(*fit, repeats=1)
        return {
            "python alone": seconds(sys.executable, "-c", ""),
            "--help": seconds(program, "--help"),
            "predict": seconds(program, "predict", model, EXAMPLE),
            "first fit": first,
            "later fit": later,
            "compiling": first - later,
        }
