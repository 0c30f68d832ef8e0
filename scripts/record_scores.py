"""Score a recorded comment on each of 100 essays under every descriptor: python scripts/record_scores.py MODEL

MODEL is a Hub name. It runs at the revision that wrote the comments, and replaces its own scores in the recording.
"""

import sys

import pandas as pd

from helpers.feedback.conditions import load_conditions
from helpers.feedback.essays import load_essays
from helpers.feedback.fixed_comment import score_comments
from helpers.feedback.recording import recorded_replies, recorded_scores, scores_path
from helpers.feedback.requests import plan
from helpers.runs.files import whole_file
from helpers.runs.parameters import load
from helpers.runs.parameters.generation import Design

ESSAYS = 100

if len(sys.argv) != 2:
    sys.exit(__doc__)
name, laptop, conditions, replies = sys.argv[1], load("laptop"), load_conditions(), recorded_replies()
if (replies := replies[replies.model == name]).empty:
    sys.exit(f"The recording has no replies from {name}.")
pinned = replies.answered_by.iloc[0]
essays = load_essays("persuade", laptop.essays, laptop.seed)
requests = plan(essays, conditions, [f"local:{pinned}"], Design.of(laptop))
scores = score_comments(requests, replies.assign(model=pinned), conditions, ESSAYS).assign(model=name)
others = [recorded_scores().query("model != @name")] if scores_path().is_file() else []
with whole_file(scores_path()) as scratch:
    pd.concat([*others, scores]).to_csv(scratch, index=False, lineterminator="\n")
