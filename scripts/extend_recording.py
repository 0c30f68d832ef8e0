"""Add essays to the recorded feedback, with the laptop preset's settings.

A local model writes the replies to the first ESSAYS essays that are not recorded for it yet. An interrupted run resumes
from STORE. Only essays with all their replies go into the new shard.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

from helpers.backends import Store
from helpers.feedback.conditions import load_conditions
from helpers.feedback.essays import load_essays
from helpers.feedback.recording import append_shard, unrecorded
from helpers.feedback.replies import tidy
from helpers.feedback.requests import collect, plan
from helpers.runs.errors import UserError
from helpers.runs.parameters import load
from helpers.runs.parameters.generation import Design


def extend(model: str, count: int, path: Path, protocol: str, ask: bool, names: int = 100) -> int:
    laptop, name = load("laptop"), model.partition("@")[0]
    essays = load_essays("persuade", count, laptop.seed)
    design = replace(Design.of(laptop), protocol=protocol, name_essays=names)
    requests = unrecorded(plan(essays, load_conditions(), [f"local:{model}"], design), name, protocol)
    with Store(path) as store:
        if ask:
            collect(requests, store, concurrency=1, token_cap=0)
        unfinished = {request.essay_id for request in store.missing(requests)}
        finished = [request for request in requests if request.essay_id not in unfinished]
        return append_shard(tidy(finished, store, essays).assign(model=name), protocol) if finished else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL", help="a Hub name, or NAME@REVISION")
    parser.add_argument("essays", metavar="ESSAYS", type=int)
    parser.add_argument("store", metavar="STORE", type=Path, help="an SQLite file")
    parser.add_argument("--protocol", choices=["scaffold", "numbered"], default="scaffold")
    parser.add_argument("--names", type=int, default=100, help="how many of the essays also get names")
    parser.add_argument("--no-ask", action="store_true", help="only make a shard, also while another process asks")
    given = parser.parse_args()
    try:
        added = extend(given.model, given.essays, given.store, given.protocol, not given.no_ask, given.names)
        print(added, "new replies")
    except UserError as error:
        sys.exit(str(error))
