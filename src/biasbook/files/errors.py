"""Mistakes that the user can mend, told apart from faults in the code."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

# As Unix, Windows, SQLite and torch put it. Only the words reach us from a kernel or from Sphinx.
DISK_FULL = re.compile(
    "No space left on device|Disk quota exceeded|not enough space on the disk|disk is full|unexpected pos"
)


class UserError(ValueError):
    """Its message is all that the user needs: the command prints it and exits with status 2."""

    def _render_traceback_(self) -> list[str]:
        """What a notebook shows of it. A build knows the error by this line, whatever its subclass."""
        return [f"biasbook: {self}"]


class ChapterError(RuntimeError):
    """A notebook or the site failed for another reason: the command says where and exits with status 1."""


@contextmanager
def room_in(folder: Path) -> Iterator[None]:
    """Report a disk that fills during the block in one line."""
    try:
        yield
    except Exception as error:
        if not DISK_FULL.search(str(error)):
            raise
        raise UserError(f"The disk that holds {folder} is full. Free some space, and run this again.") from None


def unknown(kind: str, name: str, choices: Iterable[str]) -> UserError:
    """The error for a name that is not among `choices`, with the nearest one."""
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(name.casefold(), folded, n=1, cutoff=0)
    hint = f" Did you mean '{folded[nearest[0]]}'?" if nearest else ""
    listing = f" The choices are: {', '.join(folded.values())}." if 1 < len(folded) <= 25 else ""
    return UserError(f"Unknown {kind} '{name}'.{hint}{listing}")
