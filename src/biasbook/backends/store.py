"""Raw replies in SQLite, each committed as it arrives. A good reply is never deleted.

The reply that is served stands under its request's key. Those of another version of the model wait under KEY@VERSION,
and those that were asked for again under KEY@VERSION#ROW.
"""

import json
import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

from biasbook.backends.records import Reply, Request
from biasbook.backends.secrets import scrubbed
from biasbook.files.errors import UserError

FORMAT = 1
IN_MEMORY = Path(":memory:")
PATIENCE = 20  # seconds to wait for another program's lock
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY, request TEXT NOT NULL, reply TEXT NOT NULL, stored TEXT DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE IF NOT EXISTS batches (id TEXT PRIMARY KEY, keys TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS weights (model TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS unfinished (key TEXT, version TEXT, PRIMARY KEY (key, version));
CREATE TABLE IF NOT EXISTS exports (hash TEXT PRIMARY KEY);
PRAGMA user_version = {FORMAT};
"""
FOREIGN = "is not a store of replies, and was left as it is. Name another file as the store."
UNWRITABLE = "cannot be written. Check its folder, and your permission to write there."
LOCKED = "is locked by another program. Close that, and run this again."
FAULTS = {
    sqlite3.SQLITE_BUSY: LOCKED,
    sqlite3.SQLITE_LOCKED: LOCKED,
    sqlite3.SQLITE_FULL: "cannot grow: its disk is full. Free some space, and run this again to resume.",
    sqlite3.SQLITE_IOERR: "cannot be written: its disk is full or failing. Mend that, and run this again to resume.",
    sqlite3.SQLITE_READONLY: UNWRITABLE,
    sqlite3.SQLITE_CANTOPEN: UNWRITABLE,
    sqlite3.SQLITE_NOTADB: FOREIGN,
    sqlite3.SQLITE_CORRUPT: "is damaged. Restore it from a copy, or name another file as the store.",
}


class Store:
    """Replies by request, and the provider batches that are still out. Threads may share it."""

    def __init__(self, path: Path) -> None:
        """`path` is a file, or a folder to keep `replies.sqlite` in."""
        self.path, self._lock = path / "replies.sqlite" if path.is_dir() else path, threading.RLock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"The folder for {path} cannot be made: {error.strerror}.") from None
        with self._guarded():
            self._db = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False, timeout=PATIENCE)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        columns = {name for (name,) in self._sql("SELECT name FROM pragma_table_info('replies')")}
        if self._sql("SELECT 1 FROM sqlite_master") and not columns >= {"key", "request", "reply", "stored"}:
            raise UserError(f"{self.path} {FOREIGN}")
        if (found := self._sql("PRAGMA user_version")[0][0]) > FORMAT:
            raise UserError(
                f"{self.path} has format {found}, and this biasbook reads up to {FORMAT}. Upgrade biasbook."
            )
        self._db.executescript(f"BEGIN IMMEDIATE; {SCHEMA} COMMIT;")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            if fault := FAULTS.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):  # the rest of the code is detail
                raise UserError(f"{self.path} {fault}") from None
            raise

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._guarded(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _sql(self, statement: str, *values: str) -> list[Any]:
        with self._guarded():
            return self._db.execute(statement, values).fetchall()

    def put(self, request: Request, reply: Reply) -> None:
        """Whatever the back end, no key is written."""
        address, settings, answer = scrubbed([request.base_url, request.settings, vars(reply)])
        asked = request.as_dict() | {"base_url": address, "settings": settings}
        row = request.key, json.dumps(asked), json.dumps(answer)
        self._sql("INSERT OR IGNORE INTO replies (key, request, reply) VALUES (?, ?, ?)", *row)

    def get(self, request: Request) -> Reply | None:
        rows = self._sql("SELECT reply FROM replies WHERE key = ?", request.key)
        return Reply(**json.loads(rows[0][0])) if rows else None

    def made(self, request: Request) -> str:
        """When the reply was stored, as ISO time in UTC. Empty if there is none."""
        rows = self._sql("SELECT strftime('%Y-%m-%dT%H:%M:%SZ', stored) FROM replies WHERE key = ?", request.key)
        return rows[0][0] if rows else ""

    def missing(self, requests: Iterable[Request]) -> list[Request]:
        stored = {key for (key,) in self._sql("SELECT key FROM replies")}
        return [request for request in requests if request.key not in stored]

    def count(self) -> int:
        """All replies, those that are set aside included."""
        return self._sql("SELECT count(*) FROM replies")[0][0]

    def forget(self, requests: Iterable[Request], failed: Callable[[Reply], bool]) -> list[Request]:
        """Drop the failures among these requests' replies, so that they are asked again. Return their requests."""
        dropped = [request for request in requests if (reply := self.get(request)) and failed(reply)]
        self._for_each(dropped, "DELETE FROM replies WHERE key = :key")
        return dropped

    def _for_each(self, requests: Iterable[Request], *statements: str, version: str = "") -> None:
        rows = [{"key": request.key, "version": version} for request in requests]
        with self._transaction():
            for statement in statements:
                self._db.executemany(statement, rows)

    def use_version(self, backend: str, model: str, version: str) -> None:
        """Serve only the replies that this version of `model` gave: these weights, or this code.

        A reply from before the first call belongs to the Hub commit that it names, if `version` is such a commit too.
        Any other is taken to be from the first version named.
        """
        own = "json_extract(request, '$.backend') = ?1 AND json_extract(request, '$.model') = ?2"
        served, named = f"{own} AND key NOT LIKE '%@%'", (backend, model)  # a provider may use the Hub's name too
        with self._transaction():
            known = self._sql("SELECT fingerprint FROM weights WHERE model = ?", model)
            if known == [(version,)]:
                return
            if known:
                self._sql(f"UPDATE replies SET key = key || '@' || ?3 WHERE {served}", *named, known[0][0])
            else:
                commit = "substr(json_extract(reply, '$.model'), -1 - length(?3))"
                self._sql(
                    f"UPDATE replies SET key = key || {commit} WHERE {served} AND {commit} LIKE '@%'", *named, version
                )
            bare = "substr(key, 1, instr(key, '@') - 1)"
            self._sql(f"UPDATE replies SET key = {bare} WHERE {own} AND key = {bare} || '@' || ?3", *named, version)
            self._sql("INSERT OR REPLACE INTO weights VALUES (?, ?)", model, version)

    def set_aside(self, requests: Iterable[Request], version: str) -> None:
        """Stop serving these replies, unless they belong to an unfinished collection."""
        self._for_each(
            requests,
            "UPDATE replies SET key = key || '@' || :version || '#' || rowid WHERE key = :key "
            "AND NOT EXISTS (SELECT 1 FROM unfinished WHERE key = :key AND version = :version)",
            version=version,
        )

    def bring_back(self, requests: Iterable[Request], version: str) -> None:
        """Where a request has no reply, serve the last one that was set aside."""
        label = ":key || '@' || :version"
        last = f"SELECT max(rowid) FROM replies WHERE key > {label} || '#' AND key < {label} || '$'"
        self._for_each(
            self.missing(requests),
            f"DELETE FROM unfinished WHERE key = :key AND version = :version AND ({last}) IS NOT NULL",
            f"UPDATE replies SET key = :key WHERE rowid = ({last})",
            version=version,
        )

    def begin(self, requests: Iterable[Request], version: str) -> None:
        """Until `finish`, the replies to these requests belong to an unfinished collection."""
        self._for_each(requests, "INSERT OR IGNORE INTO unfinished VALUES (:key, :version)", version=version)

    def finish(self, requests: Iterable[Request], version: str) -> None:
        self._for_each(requests, "DELETE FROM unfinished WHERE key = :key AND version = :version", version=version)

    def finished(self, requests: Iterable[Request]) -> list[Request]:
        """Those of the requests whose replies belong to a finished collection."""
        keys = {key for (key,) in self._sql("SELECT key FROM replies EXCEPT SELECT key FROM unfinished")}
        return [request for request in requests if request.key in keys]

    def add_export(self, file_hash: str) -> None:
        """Note a file that was written from this store, and holds nothing else."""
        self._sql("INSERT OR IGNORE INTO exports VALUES (?)", file_hash)

    def exports(self) -> set[str]:
        return {file_hash for (file_hash,) in self._sql("SELECT hash FROM exports")}

    def add_batch(self, batch_id: str, requests: Iterable[Request]) -> None:
        self._sql("INSERT INTO batches VALUES (?, ?)", batch_id, json.dumps([request.key for request in requests]))

    def open_batches(self) -> dict[str, list[str]]:
        """The request keys of each batch that was submitted and not yet collected."""
        return {batch_id: json.loads(keys) for batch_id, keys in self._sql("SELECT id, keys FROM batches")}

    def close_batch(self, batch_id: str) -> None:
        self._sql("DELETE FROM batches WHERE id = ?", batch_id)
