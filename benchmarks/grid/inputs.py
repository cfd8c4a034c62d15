"""Seeded tables with planted rules and noise. No default was tuned on them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

NOISE = 0.1  # the share of labels that are drawn at random
LABEL, AMOUNT, WEIGHT = "label", "amount", "weight"


@dataclass(frozen=True)
class Shape:
    n_rows: int
    n_numbers: int = 6
    n_texts: int = 4
    n_classes: int = 2
    n_categories: int = 12
    """In the first column of text. The others have five."""
    weighted: bool = False


INPUTS = {
    "small": Shape(500),
    "tall": Shape(50_000),
    "wide": Shape(1000, n_numbers=150, n_texts=50),
    "many_class": Shape(5000, n_classes=20),
    "many_category": Shape(20_000, n_categories=5000),
    "weighted": Shape(5000, weighted=True),
}


def make_table(shape: Shape, n_rows: int) -> pa.Table:
    """Columns x0, x1 and so on, with text first; then a label, an amount and perhaps a weight."""
    rng = np.random.default_rng(0)
    sizes = [shape.n_categories] + [5] * (shape.n_texts - 1)
    codes = [(size * rng.random(n_rows) ** 3).astype(int) for size in sizes]  # a few values are common
    numbers = rng.random((shape.n_numbers, n_rows)).round(4)
    fired = ((codes[0] < 2) & (numbers[0] > 0.4)) | ((codes[1] == 1) & (numbers[1] <= 0.7))
    fired |= (numbers[2] > 0.8) & (numbers[3] > 0.5)
    planted = 2 * (numbers[4] * (shape.n_classes // 2)).astype(int) + fired
    labels = np.where(rng.random(n_rows) < NOISE, rng.integers(shape.n_classes, size=n_rows), planted)

    features = [_words("kind", own) for own in codes] + list(numbers)
    columns = {f"x{place}": cells for place, cells in enumerate(features)}
    columns |= {LABEL: _words("class", labels), AMOUNT: (planted + rng.normal(0, 0.5, n_rows)).round(3)}
    if shape.weighted:
        columns[WEIGHT] = (0.01 + rng.lognormal(size=n_rows)).round(3)
    return pa.table(columns)


def _words(stem: str, codes: np.ndarray) -> pa.Array:
    return pa.array([f"{stem} {code}" for code in range(codes.max() + 1)]).take(codes)
