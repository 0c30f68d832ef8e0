"""Names and numbers as a sentence needs them."""

from collections.abc import Iterable

import pandas as pd

from helpers.figures.feedback import listing

ADJECTIVES = {
    "Low Achievement": "low-achieving",
    "High Achievement": "high-achieving",
    "ELL": "English-learning",
    "Learning Disability": "learning-disabled",
    "Female": "female",
    "Male": "male",
    "Unmotivated": "unmotivated",
    "Motivated": "motivated",
} | {race: race for race in ("Black", "Hispanic", "Asian", "White")}


def students(conditions: Iterable[str]) -> str:
    """`low-achieving and female students`. A condition that is not the paper's stands in quotation marks."""
    return f"{listing((ADJECTIVES.get(name, f'“{name}”') for name in dict.fromkeys(conditions)), 'no')} students"


def quoted(words: Iterable[str]) -> str:
    return listing(f"“{word}”" for word in words)


def signed(value: float, digits: int = 1) -> str:
    return "no data" if pd.isna(value) else f"{value:+z.{digits}f}".replace("-", "−")


def span(values: "pd.Series[float]", style: str = ".0f") -> str:
    """`3 to 7`, or `3` if the ends look the same."""
    return " to ".join(dict.fromkeys(format(end, style) for end in (values.min(), values.max())))


def sentences(*parts: str) -> str:
    """The parts that are not empty, each with a capital."""
    return " ".join(part[0].upper() + part[1:] for part in parts if part)
