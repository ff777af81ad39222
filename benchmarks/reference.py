"""The public data that benchmarks read."""

import csv
import os
import sys
from pathlib import Path

from evalsite.stats.ratings import Rating


def reference_path(name: str) -> Path:
    path = Path(os.environ.get("EVALSITE_REFERENCE_DATA", "../shared/data"), name)
    if not path.exists():
        sys.exit(f"{path} is missing. Set EVALSITE_REFERENCE_DATA.")
    return path


def dstc7_path() -> Path:
    return reference_path("ratings/dstc7/tidy.csv")


def dstc7_ratings() -> list[Rating]:
    """66,000 ratings by the crowd judges of DSTC7 task 2 (Galley et al. 2019)."""
    with dstc7_path().open(encoding="utf-8") as file:
        return [
            Rating(
                row["item"], row["rater"], row["criterion"], row["system"], "", int(row["rating"])
            )
            for row in csv.DictReader(file)
        ]
