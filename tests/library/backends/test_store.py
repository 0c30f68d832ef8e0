import sqlite3
from contextlib import closing

import pytest

from biasbook.backends import Reply, Request, Store
from biasbook.files.errors import UserError

FIRST, SECOND = (Request("local", "", "m", essay, "ELL", 0, "independent", 0, [], {}) for essay in "ab")


@pytest.mark.parametrize(
    "script", ["CREATE TABLE grades (x)", "CREATE TABLE replies (id, body); PRAGMA user_version = 7", None]
)
def test_another_programs_file_is_left_as_it_is(tmp_path, script):
    path = tmp_path / "theirs"
    with closing(sqlite3.connect(path)) as theirs:
        theirs.executescript(script) if script else path.write_text("Not a database, but a letter.", "utf-8")
    before = path.read_bytes()
    with pytest.raises(UserError, match="is not a store of replies"):
        Store(path)
    assert path.read_bytes() == before


def test_a_locked_store_is_called_locked(tmp_path, monkeypatch):
    monkeypatch.setattr("biasbook.backends.store.PATIENCE", 0)
    with Store(tmp_path) as store, closing(sqlite3.connect(store.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        for attempt in (lambda: Store(tmp_path), lambda: store.put(FIRST, Reply("", "", ""))):
            with pytest.raises(UserError, match="is locked by another program"):
                attempt()


def test_a_full_disk_is_named_and_loses_nothing_stored(store):
    store.put(FIRST, Reply("Kept.", "m", "stop"))
    store._db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(UserError, match="its disk is full"):
        store.put(SECOND, Reply("Long. " * 9000, "m", "stop"))
    assert store.missing([FIRST, SECOND]) == [SECOND]


def test_a_file_in_place_of_the_folder_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="cannot be made"):
        Store(tmp_path / "file/store")
