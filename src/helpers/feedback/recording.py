"""The reference run's replies: real model output, kept in the book as append-only shards."""

from pathlib import Path

import pandas as pd

from helpers.feedback.conditions import NAME_PREFIX
from helpers.feedback.essays import persuade_manifest, persuade_texts, sample
from helpers.feedback.replies import complete
from helpers.runs.files import data_path, whole_file
from helpers.runs.folder import read_csv

IDENTITY = ["model", "essay_id", "condition", "replicate"]
STORED = [*IDENTITY, "sampling", "answered_by", "status", "tokens", "feedback"]


def _shards() -> list[Path]:
    return sorted(data_path("reference", "replies").glob("[0-9]*.csv"))


def _stored() -> pd.DataFrame:
    return pd.concat(map(read_csv, _shards()), ignore_index=True)


def _sample(stored: pd.DataFrame, count: int | None = None, seed: int = 0) -> pd.DataFrame:
    manifest = persuade_manifest()
    pool = manifest[manifest.essay_id.isin(stored.essay_id)]
    return sample(pool, min(count or len(pool), len(pool)), seed)


def recorded_essays(count: int | None = None, seed: int = 0) -> pd.DataFrame:
    """A sample of the recorded essays, or all if there are fewer. `text` is "" unless the mirror has it."""
    essays = _sample(_stored(), count, seed)
    texts = persuade_texts(essays, download=False)
    return essays.assign(text=[texts.get(essay_id, "") for essay_id in essays.essay_id])


def recorded_replies(essays: pd.DataFrame | None = None, name_essays: int | None = None) -> pd.DataFrame:
    """The recorded replies to these essays, or to all, as the `generation` chapter would write them.

    Only some essays were recorded with names, whatever the seed. The first `name_essays` of those keep them.
    """
    stored = _stored()
    replies = complete(stored, _sample(stored) if essays is None else essays)
    named = replies.condition.str.startswith(NAME_PREFIX)
    return replies[~named | replies.order.isin(sorted(set(replies.order[named]))[:name_essays])]


def append_shard(replies: pd.DataFrame) -> int:
    """Add the replies that are not recorded yet as one new shard, and return their number."""
    known = pd.MultiIndex.from_frame(_stored()[IDENTITY]) if _shards() else []
    new = replies[~pd.MultiIndex.from_frame(replies[IDENTITY]).isin(known)]
    if len(new):
        with whole_file(data_path("reference", "replies", f"{len(_shards()):03}.csv")) as scratch:
            new[STORED].to_csv(scratch, index=False, lineterminator="\n")
    return len(new)
