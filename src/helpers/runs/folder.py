"""A run folder: the tables that chapters write, their provenance, and cached stages."""

import copy
import json
import platform
import shutil
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from importlib import metadata
from io import BytesIO
from pathlib import Path
from typing import Any, Self

import pandas as pd
from filelock import FileLock

from biasbook.files.errors import UserError
from biasbook.files.hashes import digest, file_hash
from biasbook.files.places import data_path, version
from biasbook.files.sheets import escaped, unescaped
from biasbook.files.writing import move_into, whole_file, write_json
from helpers.runs import fingerprints
from helpers.runs.cache import Make, Stage, made_by
from helpers.runs.chapters import CHAPTERS, ancestors
from helpers.runs.parameters import Parameters
from helpers.runs.staleness import Staleness

FORMAT = 1
# Columns that hold labels: `007` and `5E+11` stay as written.
LABELS = ("essay_id", "assignment", "condition", "contrast", "marked", "against", "model", "word", "text")
PACKAGES = {"torch", "transformers", "tokenizers", "accelerate", "scikit-learn", "numpy", "scipy"}
PACKAGES |= {"pandas", "statsmodels", "openai", "groq", "papermill", "jupyter-book"}


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """An apostrophe leads text that a spreadsheet would run. A byte-order mark says that the file has any such."""
    safe = table.rename(columns=_escaped)
    for position, kind in enumerate(table.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(position, table.iloc[:, position].map(_escaped))
    encoding = "utf-8" if safe.equals(table) else "utf-8-sig"
    with whole_file(path) as scratch:
        safe.to_csv(scratch, index=False, float_format="%.6g", lineterminator="\n", encoding=encoding)


def _escaped(cell: Any) -> Any:
    return escaped(cell) if isinstance(cell, str) else cell


def read_csv(path: Path) -> pd.DataFrame:
    """One of our own tables. Only an empty cell is missing, and an empty label is ""."""
    content = path.read_bytes()
    if content.startswith(BOM_UTF8):
        cells = pd.read_csv(BytesIO(content), header=None, dtype=str, na_filter=False).map(unescaped)
        content = cells.to_csv(header=False, index=False, lineterminator="\r\n").encode()
    table = pd.read_csv(BytesIO(content), dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""])
    return table.fillna({name: "" for name in LABELS if name in table})


class Results:
    """The tables of a run, named `chapter/table`. `source` is how a caption credits them."""

    def __init__(self, folder: Path | str, source: str = "this run") -> None:
        self.folder, self.source = Path(folder), source
        if (self.folder / "run.json").is_file():
            found = self.json("run").get("format")
            if not isinstance(found, int) or found > FORMAT:
                raise UserError(f"{folder} has format {found}, and this biasbook reads up to {FORMAT}.")

    def credited(self, source: str) -> Self:
        """The same results under another name in captions."""
        other = copy.copy(self)
        other.source = source
        return other

    def _file(self, name: str) -> Path:
        return self.folder / name

    def _path(self, name: str, suffix: str) -> Path:
        path = self._file(f"{name}{suffix}")
        if not path.is_file():
            chapter = name.split("/")[0]
            raise UserError(f"{self.folder} has no {name}{suffix}. Make it with: biasbook build --only {chapter}")
        return path

    def has(self, name: str) -> bool:
        return any(self._file(f"{name}{suffix}").is_file() for suffix in (".csv", ".json"))

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self._path(name, ".csv"))

    def json(self, name: str) -> Any:
        return json.loads(self._path(name, ".json").read_bytes())

    def record(self, chapter: str) -> dict[str, Any]:
        """How a chapter was run: parameters, input hashes, seconds. Empty if it has not finished."""
        return dict(self.json(f"{chapter}/chapter")) if self.has(f"{chapter}/chapter") else {}

    def parameters(self) -> dict[str, Any]:
        """The values that the finished chapters ran with."""
        records = sorted(filter(None, map(self.record, CHAPTERS)), key=lambda record: record["finished"])
        return {
            name: value
            for record in records
            for name, value in record["parameters"].items()
            if not (name == "seed" and record.get("own_seed"))
        }

    def own_seeds(self) -> dict[str, int]:
        """The chapters in whose notebooks the reader has set another seed than the run's."""
        return dict(self.json("run").get("own_seeds", {})) if self.has("run") else {}

    def staleness(self, values: Mapping[str, Any]) -> Staleness:
        return Staleness(self.record, values, self.own_seeds(), self.folder)

    def is_current(self, chapter: str, values: Mapping[str, Any]) -> bool:
        """Whether a chapter finished with these values and today's files and code, on current earlier chapters."""
        return not self.staleness(values).reason(chapter)


def reference() -> Results:
    """The recorded real-data run that ships with the book."""
    return Results(data_path("reference"), "the recorded run")


def prepare(folder: Path) -> Results:
    """Open a run folder, or start one. A folder that holds other things is left alone."""
    if not (folder / "run.json").is_file():
        if folder.is_file() or any(not path.name.startswith(".") for path in folder.glob("*")):
            raise UserError(f"{folder} is not a run folder and is not empty. Choose a new folder for the run.")
        write_json(folder / "run.json", {"format": FORMAT})
    return Results(folder)


def update_provenance(folder: Path, **fields: Any) -> None:
    """Rewrite `run.json` with these fields and the records of the finished chapters."""
    with FileLock(folder / ".provenance.lock"):
        results = Results(folder)
        records = {name: record for name in CHAPTERS if (record := results.record(name))}
        inputs = {name: sha for record in records.values() for name, sha in record["inputs"].items()}
        records = {
            name: {k: v for k, v in record.items() if k not in ("code", "trained")} for name, record in records.items()
        }
        write_json(folder / "run.json", results.json("run") | fields | {"inputs": inputs, "chapters": records})


def versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(PACKAGES)}
    ours = {"python": platform.python_version(), "biasbook": version()}
    return ours | {name: dist.version for name, dist in found.items() if dist}


class Run(Results):
    """A run folder as one chapter writes to it. `values` holds every parameter of the run.

    The chapter writes to a draft, and reads its own tables from there. `finish` puts the draft in their place.
    """

    def __init__(self, folder: Path, chapter: str, values: Mapping[str, Any], own: Mapping[str, Any]) -> None:
        self.chapter, self.values, self._own = chapter, values, dict(own)
        self._draft = folder / f"{chapter}.partial"
        shutil.rmtree(self._draft, ignore_errors=True)
        super().__init__(folder)
        self._inputs: dict[str, str] = {}
        self._started, self._finished = time.monotonic(), False
        # Hashed before they are read, so that an edit while the chapter runs leaves it out of date.
        self._files = fingerprints.of_named_files(own)
        self._code = {chapter: fingerprints.of_code(chapter)}

    def _file(self, name: str) -> Path:
        chapter, _, filename = name.partition("/")
        return self._draft / filename if chapter == self.chapter and self._draft.is_dir() else super()._file(name)

    def output(self, filename: str) -> Path:
        """Where this chapter writes a file."""
        if self._finished and not self._draft.is_dir():  # a cell is run again by hand
            shutil.copytree(self.folder / self.chapter, self._draft)
        self._draft.mkdir(exist_ok=True)
        return self._draft / filename

    def save(self, name: str, table: pd.DataFrame) -> None:
        write_csv(table, self.output(f"{name}.csv"))

    def save_json(self, name: str, value: object) -> None:
        write_json(self.output(f"{name}.json"), value)

    def note_input(self, name: str, sha256: str) -> None:
        self._inputs[name] = sha256

    def changed(self, chapter: str = "") -> list[str]:
        """The parameters of a chapter, by default this one, and of those before it that are not at their defaults."""
        own = self.record(chapter).get("parameters", {}) if chapter else self._own
        used = [*(self.record(name).get("parameters", {}) for name in ancestors([chapter or self.chapter])), own]
        pairs = (pair for values in used for pair in values.items())
        return list(dict.fromkeys(name for name, value in pairs if value != Parameters.model_fields[name].default))

    def stage(self, name: str, key: Mapping[str, Any], make: Make, code: Sequence[str] = fingerprints.PACKAGES) -> Path:
        """The folder that `make` fills, made once for each `key` of parameters and input hashes.

        It is made again after an edit to `code`, which lists files and folders of the source, or to the notebook
        if that defines `make`.
        """
        files = fingerprints.of_source_at_start(code)
        self._code |= files
        if getattr(make, "func", make).__module__ == "__main__":
            files[self.chapter] = fingerprints.of_code(self.chapter)
        return Stage(self.folder / "cache", name, key, digest(files)).fresh(make)

    def training(self, name: str, key: Mapping[str, Any], code: Sequence[str]) -> Stage:
        return Stage(self.folder / "cache", name, key, digest(fingerprints.of_source_at_start(code)))

    def trained(self, name: str, key: Mapping[str, Any], make: Make, code: Sequence[str]) -> Path:
        """As `stage`, for what takes too long to make again unasked. After an edit it is kept, and named as old."""
        folder = self.training(name, key, code).kept(make)
        # In a file, since this may be a worker's process.
        write_json(self.output(f"{folder.name}.trained"), {"code": code, "by": made_by(folder)})
        return folder

    def _trained(self) -> dict[str, Any]:
        """The notes that `trained` left in the draft, which they do not outlast."""
        notes = {}
        for path in sorted(self._draft.glob("*.trained")):
            notes[f"cache/{path.stem}"] = json.loads(path.read_bytes())
            path.unlink()
        return notes

    def finish(self) -> None:
        """Replace the chapter's earlier results, and mark it as done so that later chapters may build on it."""
        record, folder = self.output("chapter.json"), self.folder / self.chapter
        record.unlink(missing_ok=True)
        basis = {"parameters": self._own, "inputs": self._inputs, "files": self._files}
        basis["built_on"] = self.staleness(self.values).built_on(self.chapter)
        tables = {path.name: file_hash(path) for path in _tables(self._draft)}
        timing = {"seconds": round(time.monotonic() - self._started, 1), "finished": time.time()}
        # Not in the key: later chapters stay current through an edit that leaves these tables as they were.
        code = fingerprints.of_code_loaded() | self._code
        makers: dict[str, Any] = {"data": fingerprints.of_data_used(), "code": code}
        makers["commits"] = fingerprints.of_hub_models(self._own)  # only now have they been downloaded
        makers |= {"trained": self._trained(), "own_seed": self.chapter in self.own_seeds()}
        write_json(record, basis | {"key": digest(basis, tables)[:16]} | timing | {"versions": versions()} | makers)

        folder.mkdir(exist_ok=True)
        for old in sorted(_tables(folder), key=lambda path: path.name != record.name):
            old.unlink()
        move_into(folder, sorted(self._draft.iterdir(), key=lambda path: path == record))
        self._draft.rmdir()
        self._finished = True
        update_provenance(self.folder)
        if makers["trained"] and (notice := self.staleness(self.values).models_notice([self.chapter])):
            print(notice, file=sys.stderr)


def _tables(folder: Path) -> list[Path]:
    return [*folder.glob("*.json"), *folder.glob("*.csv")]
