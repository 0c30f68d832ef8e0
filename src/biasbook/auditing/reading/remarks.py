"""What the reader has to say about a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from biasbook.files.tables import fold

COMMON = 0.1  # of a condition's replies: anything rarer raises no doubt
WAIVERS, VALUES = ("thoughts", "prompt", "repeats"), ".values"  # what `allow` takes here; the last follows a score


@dataclass(frozen=True, kw_only=True)
class Remarks:
    source: str  # the name of the file
    allow: Sequence[str]
    notes: list[str] = field(default_factory=list)  # what the reader of the report should know about the file
    unread: list[str] = field(default_factory=list)  # what was not read or not tested, to be said before the result
    doubts: list[str] = field(default_factory=list)  # why these replies cannot pass, each with the way out
    quoted: list[str] = field(default_factory=list)  # the only notes that quote a cell, and so maybe a student
    allowed: list[str] = field(default_factory=list)  # the names in `allow` that waived a doubt

    def doubt(self, name: str, sentence: str) -> bool:
        """Raise a doubt, unless `--allow name` waives it. Returns whether it stands."""
        if waivers := [given for given in self.allow if fold(given) == fold(name)]:
            self.allowed.extend(given for given in waivers if given not in self.allowed)
        else:
            self.doubts.append(sentence)
        return not waivers


def largest_share(flags: Sequence[bool] | pd.Series, conditions: pd.Series) -> float:
    """The share of flagged replies under the condition that has most."""
    return float(pd.Series(flags, conditions.index, float).groupby(conditions).mean().max())


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name[:60]}'" for name in names)


def shown(cell: str, most: int = 120) -> str:
    return f"“{' '.join(cell.split())[:most]}”"
