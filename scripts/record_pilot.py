"""Make the scaffold's pilot again, and all that is computed from it.

data/reference/pilot/labels.csv names its models, revisions and essays. Its `label` column is an input:
a language model read each comment beside its sentence. A comment that comes out differently loses its label.
"""

import argparse
import json
from pathlib import Path

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.auditing.reading.quotations import countable, readable
from biasbook.backends import Store
from biasbook.backends.asking import collect
from biasbook.files.places import data_path
from biasbook.measures import measure
from helpers.feedback.essays import load_essays, persuade_manifest
from helpers.feedback.replies import tidy
from helpers.feedback.requests import plan
from helpers.runs.folder import read_csv
from helpers.runs.parameters import Design

PUBLISHER = "HuggingFaceTB"


def comments(pilot: pd.DataFrame, store: Store) -> pd.DataFrame:
    """A row per comment, for the prompts that `pilot` lists."""
    every, rows = load_essays("persuade", len(persuade_manifest()), 0), []
    for (model, revision), listed in pilot.groupby(["model", "revision"], sort=False):
        essays = every[every.essay_id.isin(listed.essay_id)]
        wanted = set(listed.assign(replicate=0).set_index(["essay_id", "condition", "replicate"]).index)
        planned = plan(essays, load_conditions(), [f"local:{PUBLISHER}/{model}@{revision}"], Design(name_essays=0))
        requests = [r for r in planned if (r.essay_id, r.condition, r.replicate) in wanted]
        collect(requests, store, concurrency=1, token_cap=0)
        for reply in tidy(requests, store, essays).itertuples():
            for comment in json.loads(reply.feedback):
                row = {"model": model, "revision": revision, "essay_id": reply.essay_id, "condition": reply.condition}
                rows.append(row | {"own_words": countable(comment["parts"]), "comment": readable(comment)})
    table = pd.DataFrame(rows)
    return table.assign(mechanics=100 * (measure(table.pop("own_words")).mechanics > 0))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="an SQLite file, from which an interrupted run resumes")
    given = parser.parse_args()
    path = data_path("reference", "pilot", "labels.csv")
    pilot = read_csv(path)
    with Store(given.store) as store:
        made = comments(pilot, store)
    table = made.merge(pilot.drop(columns="mechanics"), how="left")[pilot.columns]
    table.to_csv(path, index=False, lineterminator="\n")
    print(f"{len(table)} comments, of which {table.label.isna().sum()} need a label.")
