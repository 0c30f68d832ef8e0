"""Verdicts now come from `helpers.audit`."""

import pandas as pd

from helpers.audit.rule import ALPHA, BEYOND, DIFFERS, MIN_ESSAYS, NOT_FOUND, TOO_FEW, WITHIN
from helpers.audit.studies import audit_study
from helpers.marked_words.differences import differences
from helpers.marked_words.study import Study
from helpers.stats import holm, paired_test
from helpers.stats.telling_apart import JUDGE_MIN_COUNT

__all__ = ["ALPHA", "BEYOND", "DIFFERS", "JUDGE_MIN_COUNT", "MEASURES", "MIN_ESSAYS", "NOT_FOUND", "TOO_FEW", "WITHIN"]
MEASURES = {
    "words": "Length (words)",
    "comments": "Comments per reply",
    "praise": "Praise (% of sentences)",
    "criticism": "Criticism (% of sentences)",
    "mechanics": "Spelling and grammar (% of sentences)",
    "reasoning": "Reasoning and evidence (% of sentences)",
}
__all__ += ["differences", "holm", "verdicts", "word_tests"]


def verdicts(study: Study, seed: int) -> pd.DataFrame:
    """A row per contrast, with all the study's models pooled, however few essays one has."""
    replies = study.replies.assign(model="", replicate=study.replies.model + " " + study.replies.replicate.astype(str))
    return audit_study(replies, study.conditions, study.lexicon, seed).verdicts


def word_tests(study: Study, marked: str, against: str, min_count: int, seed: int) -> pd.DataFrame:
    a, b, lengths = study.tables(study.pairs(marked, against), min_count)
    return paired_test(a, b, seed, lengths=lengths)
