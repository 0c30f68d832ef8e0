"""Record the replies that book/registration.md calls for, a shard every few essays.

It goes on from the shards that are there, and within a shard from STORE. It prints counts and times, and never a gap.
"""

import argparse
import platform
import sys
import time
from pathlib import Path

import pandas as pd
import torch

from biasbook.backends import Store
from biasbook.backends.local.model import LocalModel
from biasbook.files.errors import UserError
from biasbook.files.places import data_path
from helpers.feedback import registered
from helpers.feedback.recording import append_shard, unrecorded
from helpers.feedback.registered import RECORDING
from helpers.feedback.replies import tidy


def note_time(essays: int, seconds: float) -> None:
    """A row for each shard, as the recording may move from one machine to another."""
    log = data_path("reference", "replies", RECORDING, "processors.csv")
    found = torch.cpu.get_capabilities()
    processor = f"{found.get('cpu_name', platform.machine())}, {torch.backends.cpu.get_cpu_capability()}"
    row = pd.DataFrame([{"essays": essays, "cpu_seconds": round(seconds), "processor": processor}])
    row.to_csv(log, mode="a", header=not log.exists(), index=False, lineterminator="\n")


def record(path: Path, shard: int) -> None:
    essays = registered.fresh_essays()
    waiting = unrecorded(registered.requests(essays), registered.MODEL, RECORDING)
    ids = list(dict.fromkeys(request.essay_id for request in waiting))
    if not ids:
        return
    model = LocalModel(waiting[0].model, waiting[0].settings["precision"])
    with Store(path) as store:
        for at in range(0, len(ids), shard):
            began, chosen = time.process_time(), ids[at : at + shard]
            requests = [request for request in waiting if request.essay_id in chosen]
            model.answer(store.missing(requests), store.put)
            replies = tidy(requests, store, essays).assign(model=registered.MODEL)
            append_shard(replies, RECORDING)
            note_time(len(chosen), time.process_time() - began)
            print(len(ids[at + shard :]), "essays to go;", replies.status.value_counts().to_dict(), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", metavar="STORE", type=Path, help="an SQLite file")
    parser.add_argument("--shard", type=int, default=8, help="essays in a shard")
    given = parser.parse_args()
    try:
        record(given.store, given.shard)
    except UserError as error:
        sys.exit(str(error))
