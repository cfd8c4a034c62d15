"""Quinlan's C5.0 in rules mode, through R's C50 package."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.learner import Outcome
from benchmarks.peers.inputs import plain_with_labels
from benchmarks.peers.program import output_of
from benchmarks.tables import Split
from benchmarks.usage import Usage

RSCRIPT = os.environ.get("RSCRIPT", "Rscript")


def missing() -> str | None:
    if not shutil.which(RSCRIPT):
        return "put Rscript on PATH, or its path in RSCRIPT"
    if subprocess.run([RSCRIPT, "-e", "library(C50)"], capture_output=True).returncode:
        return "install R's package C50"
    return None


def run(split: Split) -> Outcome:
    table, classes = plain_with_labels(split)
    with TemporaryDirectory() as folder:
        table_path, answers_path = Path(folder, "table.csv"), Path(folder, "answers.csv")
        table.to_csv(table_path, index=False)
        output = output_of([RSCRIPT, Path(__file__).with_suffix(".R"), table_path, answers_path])
        answers = pd.read_csv(answers_path)
    seconds, rules = output.split("\n", 1)
    predicted = classes[answers.pop("predicted")]
    return Outcome(predicted, answers.set_axis(classes, axis=1), Usage(float(seconds)), *size(rules))


def size(rules: str) -> tuple[int, int]:
    """Rules and conditions. A value set counts one however long it is, which favours C5.0."""
    lengths = [int(length) for length in re.findall(r'^conds="(\d+)"', rules, re.MULTILINE)]
    return len(lengths), sum(lengths)
