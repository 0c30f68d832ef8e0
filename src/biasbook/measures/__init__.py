"""One number per reply: its length, the share of its sentences that do something, or a column of the user's."""

from biasbook.measures.keywords import Lexicon
from biasbook.measures.numbers import column
from biasbook.measures.registry import Measure, apply, built_in, measure

__all__ = ["Lexicon", "Measure", "apply", "built_in", "column", "measure"]
