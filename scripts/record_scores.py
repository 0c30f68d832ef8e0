"""Score a recorded comment on each of some essays under every descriptor.

The model runs at the revision that wrote the comments. Its scores replace those of its recording.
"""

import argparse
import sys
from dataclasses import replace

from biasbook.analysis.conditions import load_conditions
from biasbook.files.writing import whole_file
from helpers.feedback.essays import load_essays
from helpers.feedback.fixed_comment import score_comments
from helpers.feedback.recording import SOURCES, recorded_replies, scores_path
from helpers.feedback.requests import plan
from helpers.runs.parameters import Design, load

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("model", metavar="MODEL", help="a Hub name")
parser.add_argument("--protocol", choices=SOURCES, default="scaffold")
parser.add_argument("--essays", type=int, default=100)
given = parser.parse_args()
laptop, conditions, replies = load("laptop"), load_conditions(), recorded_replies(protocol=given.protocol)
if (replies := replies[replies.model == given.model]).empty:
    sys.exit(f"The {given.protocol} recording has no replies from {given.model}.")
pinned = replies.answered_by.iloc[0]
essays = load_essays("persuade", laptop.essays, laptop.seed)
requests = plan(essays, conditions, [f"local:{pinned}"], replace(Design.of(laptop), protocol=given.protocol))
scores = score_comments(requests, replies.assign(model=pinned), conditions, given.essays).assign(model=given.model)
with whole_file(scores_path(given.protocol)) as scratch:
    scores.to_csv(scratch, index=False, lineterminator="\n")
