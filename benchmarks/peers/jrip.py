"""Weka's RIPPER."""

import os
import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.learner import Outcome
from benchmarks.peers.inputs import plain_with_labels, train_and_test
from benchmarks.peers.program import output_of
from benchmarks.tables import Split
from benchmarks.usage import Usage

WEKA_JAR = os.environ.get("WEKA_JAR", "/usr/share/java/weka.jar")
JRIP = ["java", "-XX:+UseSerialGC", "-Duser.language=en", "-cp", WEKA_JAR, "weka.classifiers.rules.JRip"]
TIMEOUT_SECONDS = 400  # its time grows much faster than the table


def missing() -> str | None:
    if shutil.which("java") and Path(WEKA_JAR).exists():
        return None
    return "install Java and Debian's weka, or put the path of weka.jar in WEKA_JAR"


def run(split: Split) -> Outcome:
    table, classes = plain_with_labels(split)
    with TemporaryDirectory() as folder:
        train, test, model = (Path(folder, name) for name in ("train.arff", "test.arff", "model"))
        for rows, path in zip(train_and_test(table, split), (train, test), strict=True):
            path.write_text(_arff(rows))
        fitted = output_of([*JRIP, "-t", train, "-no-cv", "-d", model], TIMEOUT_SECONDS)
        answers = output_of([*JRIP, "-l", model, "-T", test, "-p", "0"], TIMEOUT_SECONDS)
    seconds = float(re.search(r"Time taken to build model: ([\d.]+)", fitted)[1])
    predicted = classes[[int(place) - 1 for place in re.findall(r"\? +(\d+):", answers)]]
    return Outcome(predicted, None, Usage(seconds), *size(fitted))


def size(printed: str) -> tuple[int, int]:
    """Rules and conditions, without the default."""
    rules = re.findall(r"^(\(.*\)) => ", printed, re.MULTILINE)
    return len(rules), sum(rule.count("(") for rule in rules)


def _arff(rows: pd.DataFrame) -> str:
    header = ["@relation table"]
    for name, column in rows.items():
        kind = "{" + ",".join(column.cat.categories) + "}" if column.dtype == "category" else "numeric"
        header.append(f"@attribute {name} {kind}")
    return "\n".join([*header, "@data", rows.to_csv(index=False, header=False, na_rep="?")])
