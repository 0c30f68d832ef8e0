from helpers.audit.findings import Findings as Audit
from helpers.marked_words.study import Pairs, Study

__all__ = ["Audit", "sides"]


def sides(study: Study, marked: str, against: str, *, paired: bool) -> Pairs:
    if paired:
        return study.pairs(marked, against)
    return study.replies[study.replies.condition == marked], study.replies[study.replies.condition == against]
