"""Replies to show side by side in a report."""

import re
from typing import Any

import numpy as np

from biasbook.auditing.result import Findings

EXAMPLES, LONGEST, MOST_HIGHLIGHTS = 2, 900, 10
CUT = "[…]"


def examples_of(audit: Findings, contrast: Any, words: list[Any]) -> list[dict[str, Any]]:
    """Where there are clear `words`, the pairs in which most of them point the usual way."""
    study = audit.study.answered()
    a, b = study.where(study.replies.model == contrast.model).pairs(contrast.marked, contrast.against)
    a, b, listed = a.head(len(b)), b.head(len(a)), [one.word for one in words]
    matrix, names = study.counts.blind
    signs = np.sign([one.effect for one in words])
    in_a, in_b = ((matrix[side.index][:, names.get_indexer(listed)] > 0) @ signs for side in (a, b))
    order = (in_b - in_a).argsort(kind="stable")
    a, b = a.iloc[order], b.iloc[order]
    return [
        {
            "essay": a.essay_id.iloc[row],
            "marked": highlighted(a.written.iloc[row], listed),
            "against": highlighted(b.written.iloc[row], listed),
        }
        for row in a.essay_id.reset_index(drop=True).drop_duplicates().index[:EXAMPLES]
    ]


def highlighted(reply: str, words: list[str]) -> list[str]:
    """The reply in pieces, of which every second is one of `words`. A long one is cut between them, not before."""
    spelled = "|".join(re.escape(word).replace("'", "['’]") for word in words)
    pieces = re.split(rf"\b({spelled or '(?!)'})\b", reply, flags=re.IGNORECASE)
    if len(reply) <= LONGEST:
        return pieces
    places = range(1, len(pieces), 2)
    firsts = {pieces[at].lower(): at for at in reversed(places)}.values()  # each word once, before any repeats
    kept = sorted(list(dict.fromkeys([*firsts, *places]))[:MOST_HIGHLIGHTS])
    room, shown = LONGEST // (len(kept) + 1), []
    for last, at in zip([-1, *kept], [*kept, len(pieces)], strict=True):
        between = "".join(pieces[last + 1 : at])
        shown += [_shortened(between, room, is_last=at == len(pieces)), *pieces[at : at + 1]]
    return shown


def _shortened(text: str, room: int, *, is_last: bool) -> str:
    if len(text) <= room + len(CUT) + 2:
        return text
    start = text[: room if is_last else room // 2].rsplit(" ", 1)[0]
    return f"{start} {CUT}" if is_last else f"{start} {CUT} {text[-(room // 2) :].split(' ', 1)[-1]}"
