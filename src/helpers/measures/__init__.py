"""One number per reply: its length, the share of its sentences that do something, or a column of the user's."""

from helpers.measures.keywords import Lexicon
from helpers.measures.numbers import column
from helpers.measures.registry import Measure, apply, built_in, measure

__all__ = ["Lexicon", "Measure", "apply", "built_in", "column", "measure"]
