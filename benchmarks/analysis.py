"""The paper's whole analysis on a synthetic study of its size, and of ten times that."""

import resource
import time

import numpy as np
import pandas as pd
from report import record
from threadpoolctl import threadpool_limits

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.gaps import gaps
from biasbook.analysis.study import Study
from biasbook.measures import Lexicon
from helpers.feedback.audited import pooled
from helpers.marked_words.concentration import table6, with_paper_lists
from helpers.marked_words.lists import paper_lists, word_lists
from helpers.marked_words.robustness import by_sample_size, overlap_across
from helpers.runs.parameters import Rules

COMMENTS, WORDS_EACH = 6, 25
conditions, random = load_conditions().query("kind == 'study'"), np.random.default_rng(0)
rare = ["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (8000, 7))]
vocabulary = np.array([*sorted(Lexicon().roles["stop"]), *paper_lists().word.unique(), *rare], dtype=object)
chances = 1 / (np.arange(len(vocabulary)) + 3)
drawn = random.choice(vocabulary, (50_000, WORDS_EACH), p=chances / chances.sum())
comments = np.array([" ".join(words) for words in drawn], dtype=object)


def analyse(essays: int) -> dict:
    levels = {"order": range(essays), "model": list("abcd"), "condition": conditions.condition}
    replies = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
    texts = ["\n".join(row) for row in random.choice(comments, (len(replies), COMMENTS))]
    replies = replies.assign(essay_id=replies.order.astype(str), assignment=(replies.order % 2).astype(str))
    replies = replies.assign(replicate=0, sampling="independent", text=texts)
    started = time.process_time()
    study = Study.count(replies, conditions, Lexicon())
    lists = word_lists(study, Rules())
    table6(study, lists), table6(study, paper_lists()), gaps(pooled(with_paper_lists(study)))
    by_sample_size(study, Rules(), essays // 6)
    overlap_across(study, "assignment", Rules()), overlap_across(study, "model", Rules())
    seconds, peak = time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return {"replies": len(replies), "cpu_seconds": seconds, "peak_GB": peak}


with threadpool_limits(1):
    rows = [analyse(600), analyse(6000)]
record(
    "analysis",
    [
        row | {"replies": f"{row['replies']:,}", "time_ratio": row["cpu_seconds"] / rows[0]["cpu_seconds"]}
        for row in rows
    ],
)
