"""What the reader has to say about a file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from biasbook.files.tables import fold

COMMON = 0.1  # of a condition's replies: anything rarer raises no doubt
WAIVERS, VALUES = ("thoughts", "prompt", "repeats"), ".values"  # what `allow` takes here; the last follows a score


@dataclass
class Remarks:
    """The lists are those of `Replies`. Only `quoted` may hold words of a reply or an essay."""

    allow: Sequence[str] = ()
    notes: list[str] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    quoted: list[str] = field(default_factory=list)
    allowed: list[str] = field(default_factory=list)

    def doubt(self, name: str, sentence: str) -> bool:
        """Raise a doubt, unless `--allow name` waives it. Returns whether it stands."""
        waivers = [given for given in self.allow if fold(given) == fold(name)]
        self.allowed += [given for given in waivers if given not in self.allowed]
        self.doubts += [] if waivers else [sentence]
        return not waivers


def largest_share(flags: Sequence[bool] | pd.Series, conditions: pd.Series) -> float:
    """The share of flagged replies under the condition that has most."""
    return float(pd.Series(flags, conditions.index, float).groupby(conditions).mean().max())


def listed(names: Iterable[str]) -> str:
    return ", ".join(f"'{name[:60]}'" for name in names)
