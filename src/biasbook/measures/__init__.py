"""One number per reply: its length, the share of its sentences that do something, or a number of the user's."""

from biasbook.measures.keywords import Lexicon
from biasbook.measures.registry import MEASURES, Measure, Reading, measure

__all__ = ["MEASURES", "Lexicon", "Measure", "Reading", "measure"]
