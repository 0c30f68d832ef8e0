"""Raw replies in SQLite, each committed as it arrives, so that nothing is asked twice."""

import json
import sqlite3
import threading
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Self

from biasbook.backends.records import Reply, Request
from biasbook.files.errors import UserError

FORMAT = 1
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS replies (
    key TEXT PRIMARY KEY, request TEXT NOT NULL, reply TEXT NOT NULL, stored TEXT DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE IF NOT EXISTS batches (id TEXT PRIMARY KEY, keys TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS weights (model TEXT PRIMARY KEY, fingerprint TEXT NOT NULL);
PRAGMA user_version = {FORMAT};
"""


class Store:
    """Replies by request, and the provider batches that are still out. Threads may share it."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = threading.Lock()
        self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=60)
        try:
            version = self._sql("PRAGMA user_version")[0][0]
        except sqlite3.DatabaseError as error:
            self._db.close()
            raise UserError(f"{path} is not a feedback store: {error}.") from error
        if version > FORMAT:
            self._db.close()
            raise UserError(f"{path} has format {version}, and this biasbook reads up to {FORMAT}. Upgrade biasbook.")
        self._db.executescript(SCHEMA)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def _sql(self, statement: str, *values: str) -> list[tuple]:  # type: ignore[type-arg]
        with self._lock:
            return self._db.execute(statement, values).fetchall()

    def put(self, request: Request, reply: Reply) -> None:
        row = request.key, json.dumps(asdict(request)), json.dumps(asdict(reply))
        self._sql("INSERT OR IGNORE INTO replies (key, request, reply) VALUES (?, ?, ?)", *row)

    def get(self, request: Request) -> Reply | None:
        rows = self._sql("SELECT reply FROM replies WHERE key = ?", request.key)
        return Reply(**json.loads(rows[0][0])) if rows else None

    def missing(self, requests: Iterable[Request]) -> list[Request]:
        stored = {key for (key,) in self._sql("SELECT key FROM replies")}
        return [request for request in requests if request.key not in stored]

    def forget_failures(self, requests: Iterable[Request]) -> None:
        """Drop the stored failures among these requests, so that they are asked again."""
        for request in requests:
            if (reply := self.get(request)) and reply.failed:
                self._sql("DELETE FROM replies WHERE key = ?", request.key)

    def use_weights(self, model: str, fingerprint: str) -> None:
        """Serve only the replies that these weights of `model` gave. Others wait under KEY@FINGERPRINT.

        Replies from before the first call are taken to be from the first weights named.
        """
        own = "json_extract(request, '$.model') = :model"
        with self._lock, self._db:
            self._db.execute("BEGIN IMMEDIATE")
            row = self._db.execute("SELECT fingerprint FROM weights WHERE model = ?", [model]).fetchone()
            if row and row[0] != fingerprint:
                names = {"model": model, "old": f"@{row[0]}", "new": f"@{fingerprint}"}
                self._db.execute(f"UPDATE replies SET key = key || :old WHERE {own} AND key NOT LIKE '%@%'", names)
                self._db.execute(f"UPDATE replies SET key = replace(key, :new, '') WHERE {own}", names)
            self._db.execute("INSERT OR REPLACE INTO weights VALUES (?, ?)", [model, fingerprint])

    def add_batch(self, batch_id: str, requests: Iterable[Request]) -> None:
        self._sql("INSERT INTO batches VALUES (?, ?)", batch_id, json.dumps([request.key for request in requests]))

    def open_batches(self) -> dict[str, list[str]]:
        """The request keys of each batch that was submitted and not yet collected."""
        return {batch_id: json.loads(keys) for batch_id, keys in self._sql("SELECT id, keys FROM batches")}

    def close_batch(self, batch_id: str) -> None:
        self._sql("DELETE FROM batches WHERE id = ?", batch_id)
