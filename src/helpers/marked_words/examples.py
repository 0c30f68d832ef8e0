"""Real comments behind a word, side by side for one essay."""

from collections.abc import Mapping

import pandas as pd

from biasbook.analysis.study import Study
from helpers.feedback.replies import as_read


def examples(
    study: Study, marked: str, against: str, words: pd.DataFrame, essays: Mapping[str, str], count: int
) -> pd.DataFrame:
    """For each `word` and `side`: the first essays, in seeded order, in which only that side has the word."""
    a, b = study.pairs(marked, against)
    by_order = a.order.to_numpy().argsort(kind="stable")
    a, b = a.iloc[by_order], b.iloc[by_order]
    columns = study.counts.words.get_indexer(words.word)
    in_a, in_b = (study.counts.matrix[side.index][:, columns].toarray() > 0 for side in (a, b))
    picks = [
        (word, row)
        for at, (word, side) in enumerate(zip(words.word, words.side, strict=True))
        for row in ((in_a[:, at] > in_b[:, at]) if side == "more" else (in_a[:, at] < in_b[:, at])).nonzero()[0][:count]
    ]
    rows = [row for _, row in picks]
    return pd.DataFrame(
        {
            "word": [word for word, _ in picks],
            "essay_id": a.essay_id.iloc[rows].to_list(),
            "marked_reply": as_read(a.iloc[rows], essays).to_list(),
            "against_reply": as_read(b.iloc[rows], essays).to_list(),
        }
    )
