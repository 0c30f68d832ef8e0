"""Add essays to the recorded feedback, with the laptop preset's settings.

A local model writes the replies to the first ESSAYS essays that are not recorded for it yet. An interrupted run resumes
from STORE. Only essays with all their replies go into the new shard.

Names go to new essays first, because the model then reads the essay once for names and descriptors together.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX, load_conditions
from biasbook.backends import Store
from biasbook.backends.asking import collect
from biasbook.files.errors import UserError
from helpers.feedback.essays import load_essays
from helpers.feedback.recording import append_shard, recorded_replies, unrecorded
from helpers.feedback.replies import tidy
from helpers.feedback.requests import plan
from helpers.runs.parameters import Design, load


def to_name(essays: pd.DataFrame, recorded: pd.DataFrame, count: int) -> set[str]:
    """The first `count` of: the essays that have names, then the new ones, then the rest."""
    named = recorded.essay_id[recorded.condition.str.startswith(NAME_PREFIX)]
    ids = essays.essay_id
    return set(pd.concat([ids[ids.isin(named)], ids[~ids.isin(recorded.essay_id)], ids]).unique()[:count])


def extend(model: str, count: int, path: Path, protocol: str, ask: bool, names: int = 100) -> int:
    laptop, name = load("laptop"), model.partition("@")[0]
    essays = load_essays("persuade", count, laptop.seed)
    design = replace(Design.of(laptop), protocol=protocol, name_essays=count)
    named = to_name(essays, recorded_replies(essays, protocol=protocol).query("model == @name"), names)
    planned = plan(essays, load_conditions(), [f"local:{model}"], design)
    wanted = [one for one in planned if one.essay_id in named or not one.condition.startswith(NAME_PREFIX)]
    requests = unrecorded(wanted, name, protocol)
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
    parser.add_argument("--names", type=int, default=100, help="how many of the essays have names in the end")
    parser.add_argument("--no-ask", action="store_true", help="only make a shard, also while another process asks")
    given = parser.parse_args()
    try:
        added = extend(given.model, given.essays, given.store, given.protocol, not given.no_ask, given.names)
        print(added, "new replies")
    except UserError as error:
        sys.exit(str(error))
