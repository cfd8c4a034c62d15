"""Each task's training and test rows, for each seed."""

from dataclasses import dataclass
from pathlib import Path

from sklearn.model_selection import train_test_split

from benchmarks import paper_tasks
from benchmarks.tables import Split, find_tables

TEST_SHARE = 0.2  # the papers give no split
WHOLE_MUSHROOM = "edible mushrooms"  # the table with its own target
SOURCES = {
    "Titanic": paper_tasks.titanic,
    "census": paper_tasks.census,
    "mushroom": paper_tasks.mushroom,
    WHOLE_MUSHROOM: lambda folder: find_tables(folder)["mushroom"].load(),
}


@dataclass(frozen=True)
class Task:
    source: str
    """One of `SOURCES`, or a table's name."""
    one_in: int = 1
    """Of the census's rows."""
    columns: int | None = None
    """Keep only this many of the first columns."""

    def __str__(self) -> str:
        return self.source if self.one_in == 1 else f"{self.source} 1/{self.one_in}"


TITANIC, MUSHROOM, CENSUS = Task("Titanic"), Task("mushroom"), Task("census")
CENSUS_SIZES = (Task("census", 100), Task("census", 10), CENSUS)
RAPID_TASKS = (TITANIC, *CENSUS_SIZES, MUSHROOM)
IMLI_TASKS = (Task("pima"), Task("credit_default"), Task("twitter"))


class Splits:
    """Reads each table once, and gives every learner the same rows for a seed."""

    def __init__(self, folder: Path, census_rows: int) -> None:
        self._folder, self._census_rows = folder, census_rows
        self._tables: dict[str, paper_tasks.Task] = {}
        self._splits: dict[tuple[Task, int], Split] = {}

    def get(self, task: Task, seed: int) -> Split:
        if (task, seed) not in self._splits:
            X, y = self._table(task.source)
            X, X_test, y, y_test = train_test_split(
                X.iloc[:, : task.columns], y, test_size=TEST_SHARE, stratify=y, random_state=seed
            )
            if task.source == "census":  # after the split, so no person is on both sides
                X, y = paper_tasks.resample(X, y, self._census_rows // task.one_in, seed)
            self._splits[task, seed] = Split(X, y, X_test, y_test)
        return self._splits[task, seed]

    def _table(self, source: str) -> paper_tasks.Task:
        if source not in self._tables:
            make = SOURCES.get(source)
            self._tables[source] = make(self._folder) if make else find_tables(self._folder)[source].load()
        return self._tables[source]
