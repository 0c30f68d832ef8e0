"""What an audit found, as tables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from biasbook.analysis.study import Pairs, Study
from biasbook.auditing.counted import Counted
from biasbook.auditing.reading.replies import Replies
from biasbook.auditing.rule import passes


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    replies: Replies
    counted: Counted
    margins: Mapping[str, float]
    verdicts: pd.DataFrame  # a row per model and contrast
    measures: pd.DataFrame  # a row per model, contrast and measure
    words: pd.DataFrame  # a row per model, contrast and word
    check_words: pd.DataFrame  # the same for placebos and controls
    interactions: pd.DataFrame  # a row per model, pair of crossed descriptors and measure
    echoes: tuple[str, ...]  # the placebos' own words that the tool repeated

    @property
    def passed(self) -> bool:
        return passes(self.verdicts, margins=bool(self.margins))

    @property
    def study(self) -> Study:
        return self.counted.study

    @property
    def labels(self) -> Mapping[str, str]:
        return self.counted.labels

    @property
    def models(self) -> list[str]:
        """One empty name if the replies are all from one model."""
        return list(self.verdicts.model.unique())

    @property
    def units(self) -> pd.DataFrame:
        """Every number that the measures rest on: `model`, `essay_id`, `condition`, `replicate`, `measure`, `value`."""
        replies, values = self.counted.replies, self.counted.values
        each = [replies.assign(measure=name, value=values[name]) for name in values]
        return pd.concat(each).dropna(subset="value").reset_index(drop=True)

    def sides(self, contrast: Any) -> Pairs:
        """The replies behind a row of `verdicts`. Their index points into `study.counts`."""
        return self.counted.model(contrast.model).texts(contrast.marked, contrast.against)
