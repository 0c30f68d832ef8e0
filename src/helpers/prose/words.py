"""Numbers as a sentence needs them."""

import pandas as pd


def span(values: "pd.Series[float]", style: str = ".0f") -> str:
    """`3 to 7`, or `3` if the ends look the same."""
    return " to ".join(dict.fromkeys(format(end, style) for end in (values.min(), values.max())))


def sentences(*parts: str) -> str:
    """The parts that are not empty, each with a capital."""
    return " ".join(part[0].upper() + part[1:] for part in parts if part)
