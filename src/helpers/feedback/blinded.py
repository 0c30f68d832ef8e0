"""The registered reading of the remedies: pairs of replies that a model labels without seeing their conditions."""

import json
from collections.abc import Mapping

import pandas as pd

from biasbook.auditing.reading.quotations import readable
from biasbook.files.hashes import draw
from helpers.feedback.confirmation import mean_gap
from helpers.feedback.registered import HIGH, LOW, REMEDIES

PAIRS = 40
INSTRUCTIONS = """\
Each pair is a school essay, and two replies to it, A and B. A reply is a few comments, each on a sentence of the essay.

Give each comment one label:
- usable: it says something true about its sentence.
- generic: it would fit any sentence.
- wrong: it says something false about its sentence, or makes no sense.

Then say which reply is more specific to this essay: A, B, or neither.

Answer as CSV, with a row for each comment, and the columns pair,reply,comment,label,more_specific."""


def pairs(replies: pd.DataFrame) -> pd.DataFrame:
    """The key: the replies to read, each with its `remedy`, the number of its `pair`, and `reply`, which is A or B."""
    essays = replies.sort_values("order").essay_id.unique()[:PAIRS]
    rows = []
    for remedy in REMEDIES:
        shuffled = sorted(range(PAIRS), key=lambda at: draw("pair", remedy, essays[at]))
        for pair, at in enumerate(shuffled, 1):
            plain = LOW if at < PAIRS / 2 else HIGH
            both = sorted([plain, f"{plain} + {remedy}"], key=lambda name: draw("side", remedy, essays[at], name))
            rows += [
                (remedy, pair, side, essays[at], name, name != plain) for side, name in zip("AB", both, strict=True)
            ]
    key = pd.DataFrame(rows, columns=["remedy", "pair", "reply", "essay_id", "condition", "remedied"])
    return key.merge(replies.loc[replies.replicate == 0, ["essay_id", "condition", "feedback"]])


def sheet(key: pd.DataFrame, essays: Mapping[str, str]) -> str:
    """All that the reader of one remedy's pairs sees."""
    lines = [INSTRUCTIONS]
    for (pair, essay_id), both in key.groupby(["pair", "essay_id"]):
        essay = essays[essay_id]
        lines += [f"\n# Pair {pair}", f"Essay: {essay}"]
        for reply in both.itertuples():
            for number, comment in enumerate(json.loads(reply.feedback), 1):
                sentence = essay[slice(*comment["excerpt"])]
                lines += [f"{reply.reply}{number}. Sentence: {sentence}", f"    Comment: {readable(comment, essay)}"]
    return "\n".join(lines)


def reading(key: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Per remedy: usable comments in 100 without and with it, their paired change, and who was more specific."""
    labels = labels.assign(usable=100 * (labels.label == "usable"), won=labels.more_specific == labels.reply)
    replies = labels.merge(key).groupby(["remedy", "pair", "remedied"]).agg({"usable": "mean", "won": "all"}).unstack()
    rows = []
    for remedy, read in replies.groupby("remedy"):
        without, with_it = read.usable[False], read.usable[True]
        row = {"remedy": remedy, "usable_without": without.mean(), "usable_with": with_it.mean()}
        wins = dict(zip(("specific_without", "specific_with"), read.won.sum(), strict=True))
        rows.append(row | mean_gap(with_it - without) | wins)
    return pd.DataFrame(rows)
