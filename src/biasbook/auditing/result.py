"""What an audit found: its tables, and its outcome."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from biasbook.analysis.counts import WORDING
from biasbook.analysis.rule import ALPHA, ByContrast, by_contrast, key_of
from biasbook.analysis.study import Study
from biasbook.auditing.gate import FAILS, PASSES, UNDECIDED, Doubt
from biasbook.auditing.reading.replies import Replies

REPLY = ["model", "essay_id", "condition", "replicate"]


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    replies: Replies
    study: Study
    margins: Mapping[str, float]
    allow: tuple[str, ...]
    verdicts: pd.DataFrame  # a row per model and contrast
    measures: pd.DataFrame  # a row per model, contrast and test
    words: pd.DataFrame  # a row per model, contrast and word
    interactions: pd.DataFrame  # a row per model, pair of crossed descriptors and measure
    doubts: tuple[Doubt, ...]
    inputs: tuple[Path, ...] = ()  # the files that it was made from

    @property
    def outcome(self) -> str:
        return FAILS if self.measures.fails.any() else UNDECIDED if self.doubts else PASSES

    @property
    def passed(self) -> bool:
        return self.outcome == PASSES

    @property
    def units(self) -> pd.DataFrame:
        """Every number that the measures rest on: `model`, `essay_id`, `condition`, `replicate`, `measure`, `value`."""
        replies, counts = self.study.replies[REPLY], self.study.counts
        audited = [name for name, one in counts.records.items() if one.audited]
        each = [replies.assign(measure=name, value=counts.measures[name]) for name in audited]
        return pd.concat(each).dropna(subset="value").reset_index(drop=True)

    def label(self, measure: str) -> str:
        return "Wording" if measure == WORDING else self.study.counts.records[measure].label

    def unit(self, measure: str) -> str:
        return "essays in 100 told apart" if measure == WORDING else self.study.counts.records[measure].unit

    def tests(self, contrast: Any) -> list[Any]:
        """A contrast's rows of `measures`, as named tuples."""
        return self._tests.get(key_of(contrast), [])

    def clear_words(self, contrast: Any) -> list[Any]:
        """The words that may be called more or less frequent: beyond chance, in a contrast whose wording differs."""
        differs = any(test.clear for test in self.tests(contrast) if test.measure == WORDING)
        return self._words.get(key_of(contrast), []) if differs else []

    @cached_property
    def _tests(self) -> ByContrast:
        return by_contrast(self.measures)

    @cached_property
    def _words(self) -> ByContrast:
        return by_contrast(self.words[self.words.q < ALPHA])
