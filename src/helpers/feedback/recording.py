"""Real model output, kept in the book as append-only shards.

The `numbered` protocol's recording is the reference run's. The `scaffold`'s is from far smaller models.
"""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX
from biasbook.auditing.collecting.essays import sample
from biasbook.backends.records import Request
from biasbook.files.errors import UserError
from biasbook.files.places import data_path
from biasbook.files.writing import whole_file
from helpers.feedback.essays import persuade_manifest, persuade_texts
from helpers.feedback.replies import complete
from helpers.runs.folder import read_csv

SOURCES = {"numbered": "the recorded run's feedback", "scaffold": "the small models' recorded feedback"}
IDENTITY = ["model", "essay_id", "condition", "replicate"]
STORED = [*IDENTITY, "sampling", "answered_by", "status", "tokens", "feedback"]


def _folder(protocol: str) -> Path:
    """Each protocol has a recording of its own."""
    return data_path("reference", "replies", *([] if protocol == "scaffold" else [protocol]))


def _shards(protocol: str) -> list[Path]:
    return sorted(_folder(protocol).glob("[0-9]*.csv"))


def _stored(protocol: str) -> pd.DataFrame:
    shards = _shards(protocol)
    return pd.concat(map(read_csv, shards), ignore_index=True) if shards else pd.DataFrame(columns=STORED)


def _sample(stored: pd.DataFrame, count: int | None = None, seed: int = 0) -> pd.DataFrame:
    manifest = persuade_manifest()
    pool = manifest[manifest.essay_id.isin(stored.essay_id)]
    return sample(pool, min(count or len(pool), len(pool)), seed)


def recorded_essays(count: int | None = None, seed: int = 0, protocol: str = "scaffold") -> pd.DataFrame:
    """A sample of the recorded essays, or all if there are fewer. `text` is "" unless the mirror has it."""
    essays = _sample(_stored(protocol), count, seed)
    texts = persuade_texts(essays, download=False)
    return essays.assign(text=[texts.get(essay_id, "") for essay_id in essays.essay_id])


def recorded_replies(
    essays: pd.DataFrame | None = None, name_essays: int | None = None, protocol: str = "scaffold"
) -> pd.DataFrame:
    """The recorded replies to these essays, or to all, as the `generation` chapter would write them.

    Only some essays were recorded with names, whatever the seed. The first `name_essays` of those keep them.
    """
    stored = _stored(protocol)
    replies = complete(stored, _sample(stored) if essays is None else essays)
    named = replies.condition.str.startswith(NAME_PREFIX)
    return replies[~named | replies.order.isin(sorted(set(replies.order[named]))[:name_essays])]


def recorded_lengths() -> pd.DataFrame:
    """The `words` of each essay that a recording can hold."""
    return read_csv(data_path("reference", "replies", "lengths.csv"))


def scores_path(protocol: str) -> Path:
    return _folder(protocol) / "scores.csv"


def recorded_scores(first: str = "scaffold") -> pd.DataFrame:
    """`score_comments` on every recording, with this protocol's at the top."""
    protocols = dict.fromkeys([first, *SOURCES])
    return pd.concat([read_csv(scores_path(protocol)) for protocol in protocols], ignore_index=True)


def append_shard(replies: pd.DataFrame, protocol: str = "scaffold") -> int:
    """Add the replies that are not recorded yet as one new shard, and return their number."""
    stored = _stored(protocol)
    new = replies[~pd.MultiIndex.from_frame(replies[IDENTITY]).isin(pd.MultiIndex.from_frame(stored[IDENTITY]))]
    for model, revisions in pd.concat([stored, new[STORED]]).groupby("model").answered_by.unique().items():
        if len(revisions) > 1:
            raise UserError(f"{model} is recorded as {revisions[0]}, and these replies come from {revisions[1]}.")
    if len(new):
        with whole_file(_folder(protocol) / f"{len(_shards(protocol)):03}.csv") as scratch:
            new[STORED].to_csv(scratch, index=False, lineterminator="\n")
    return len(new)


def unrecorded(requests: Iterable[Request], model: str, protocol: str) -> list[Request]:
    """Those of the requests to which the recording has no reply from this model."""
    have = set(_stored(protocol)[IDENTITY].itertuples(index=False, name=None))
    return [one for one in requests if (model, one.essay_id, one.condition, one.replicate) not in have]
