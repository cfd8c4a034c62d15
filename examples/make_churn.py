"""Write churn.csv and churn-later.csv beside this file: made-up customers, as untidy as a real export."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

HEADER = ["customer", "signup", "region", "contract", "yearly_bill", "support_calls", "churned"]


def customer(number: int, rng: random.Random) -> list[object]:
    signup = date(2021, 1, 1) + timedelta(days=rng.randrange(4 * 365))
    region = rng.choice(["north", "south", "east", "west"])
    contract = rng.choice(["monthly", "monthly", "yearly", "two-year"])
    bill = rng.randrange(300, 2000, 10)
    calls = rng.choice([0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5])
    at_risk = (contract == "monthly" and signup.year == 2024) or (calls >= 3 and bill > 1200)
    churned = rng.random() < (0.85 if at_risk else 0.05)
    return [
        f"C{number}",
        f"{signup:%d/%m/%Y}",
        region,
        contract,
        "?" if rng.random() < 0.03 else f"${bill:,}",
        calls,
        "yes" if churned else "no",
    ]


def main() -> None:
    rng = random.Random(0)
    for name, numbers in [("churn.csv", range(1001, 2001)), ("churn-later.csv", range(2001, 2301))]:
        with Path(__file__).with_name(name).open("w", newline="") as file:
            writer = csv.writer(file, delimiter=";", lineterminator="\n")
            writer.writerows([HEADER, *(customer(number, rng) for number in numbers)])


if __name__ == "__main__":
    main()
