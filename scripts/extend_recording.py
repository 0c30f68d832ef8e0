"""Add essays to the recorded feedback: python scripts/extend_recording.py MODEL ESSAYS STORE

MODEL is a local model's name. It answers those of the first ESSAYS essays that are not recorded for
it yet, with the laptop preset's settings. STORE is an SQLite file, so an interrupted run resumes.
"""

import sys
from pathlib import Path

from helpers.backends.store import Store
from helpers.feedback.conditions import load_conditions
from helpers.feedback.essays import load_essays
from helpers.feedback.recording import append_shard, recorded_replies
from helpers.feedback.replies import tidy
from helpers.feedback.requests import collect, plan
from helpers.runs.parameters import load
from helpers.runs.parameters.generation import Design

if len(sys.argv) != 4:
    sys.exit(__doc__)
model, laptop, recorded = sys.argv[1], load("laptop"), recorded_replies()
essays = load_essays("persuade", int(sys.argv[2]), laptop.seed)
essays = essays[~essays.essay_id.isin(recorded.essay_id[recorded.model == model])]
if essays.empty:
    sys.exit("Those essays are recorded already.")
requests = plan(essays, load_conditions(), [f"local:{model}"], Design.of(laptop))
with Store(Path(sys.argv[3])) as store:
    collect(requests, store, concurrency=1, token_cap=0)
    print(append_shard(tidy(requests, store, essays)), "new replies")
