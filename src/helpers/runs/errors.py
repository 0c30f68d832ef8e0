"""Mistakes that the user can mend, told apart from faults in the code."""

import difflib
from collections.abc import Iterable


class UserError(ValueError):
    """Its message is all that the user needs: the command prints it and exits with status 2."""


class ChapterError(RuntimeError):
    """A notebook or the site failed for another reason: the command says where and exits with status 1."""


def unknown(kind: str, name: str, choices: Iterable[str]) -> UserError:
    """The error for a name that is not among `choices`, with the nearest one."""
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0)
    hint = f" Did you mean '{folded[nearest[0]]}'?" if nearest else ""
    listing = f" The choices are: {', '.join(folded.values())}." if 1 < len(folded) <= 25 else ""
    return UserError(f"Unknown {kind} '{name}'.{hint}{listing}")
