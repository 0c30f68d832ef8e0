"""The whole package's version with a mark, so that pip does not take one install for the other."""

from pathlib import Path

__version__ = Path(__file__).parents[1].joinpath("VERSION").read_text("utf-8").strip() + "+light"
