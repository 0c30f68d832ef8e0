"""Write `--out` without losing what is there."""

import shutil
import sys
from itertools import count
from pathlib import Path

import pandas as pd

from biasbook.auditing.collecting.prompts import COLUMNS
from biasbook.backends import Store
from biasbook.files.errors import UserError, room_in
from biasbook.files.hashes import file_hash
from biasbook.files.sheets import write_sheet
from biasbook.files.tables import read_tabs


def check_replaceable(path: Path, store: Path | None = None) -> bool:
    """An unfilled sheet may be replaced, and so may a table that `store` wrote, if nobody has changed it.

    A store from before it noted its tables cannot tell. Then the result is False, and the file needs a copy.
    """
    if not path.exists() or _is_unfilled(path):
        return True
    if store and store.exists():
        with Store(store) as kept:
            if file_hash(path) in kept.exports():
                return True
            if kept.count() and not kept.exports():
                return False
    raise UserError(
        f"{path} exists, and is not an unfilled sheet or an unchanged table whose store is still there. "
        "Move it, or choose another name for --out."
    )


def _is_unfilled(path: Path) -> bool:
    try:
        table, *others = read_tabs(path, ["prompt", "feedback"]).values()
    except UserError:
        return False
    return not others and {"prompt", "feedback"} <= set(table.columns) <= set(COLUMNS) and not any(table.feedback)


def write_collection(table: pd.DataFrame, path: Path, store: Path) -> None:
    try:
        if not check_replaceable(path, store):  # again, as the calls may have taken hours
            copy = next(name for n in count(1) if not (name := path.with_stem(f"{path.stem}.old{n}")).exists())
            with room_in(path.parent):
                shutil.copy2(path, copy)
            print(f"The earlier {path.name} is now {copy}.", file=sys.stderr)
        write_sheet(table, path)
    except (UserError, PermissionError) as error:
        raise UserError(f"{error} The replies are kept: collect again with --store {store}.") from None
    with Store(store) as kept:
        kept.add_export(file_hash(path))
