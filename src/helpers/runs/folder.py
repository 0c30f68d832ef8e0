"""A run folder: the tables that chapters write, their provenance, and cached stages."""

import json
import platform
import time
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock

from helpers.runs.chapters import CHAPTERS
from helpers.runs.errors import UserError
from helpers.runs.files import data_path, digest, whole_file, write_json

FORMAT = 1
# Columns that hold labels: `007` and `5E+11` stay as written.
LABELS = ("essay_id", "assignment", "condition", "contrast", "marked", "against", "model", "word", "text")
PACKAGES = {"biasbook", "torch", "transformers", "tokenizers", "accelerate", "scikit-learn", "numpy", "scipy"}
PACKAGES |= {"pandas", "statsmodels", "openai", "groq", "papermill", "jupyter-book"}


def read_csv(path: Path) -> pd.DataFrame:
    """One of our own tables. Only an empty cell is missing, and an empty label is ""."""
    table = pd.read_csv(path, dtype=dict.fromkeys(LABELS, str), keep_default_na=False, na_values=[""])
    return table.fillna({name: "" for name in LABELS if name in table})


class Results:
    """The tables of a run, named `chapter/table`. `source` is how a caption credits them."""

    def __init__(self, folder: Path | str, source: str = "this run") -> None:
        self.folder, self.source = Path(folder), source
        if (self.folder / "run.json").is_file():
            version = self.json("run").get("format")
            if not isinstance(version, int) or version > FORMAT:
                raise UserError(f"{folder} has format {version}, and this biasbook reads up to {FORMAT}.")

    def _path(self, name: str, suffix: str) -> Path:
        path = self.folder / f"{name}{suffix}"
        if not path.is_file():
            chapter = name.split("/")[0]
            raise UserError(f"{self.folder} has no {name}{suffix}. Make it with: biasbook build --only {chapter}")
        return path

    def has(self, name: str) -> bool:
        return any((self.folder / f"{name}{suffix}").is_file() for suffix in (".csv", ".json"))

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
        return {name: value for record in records for name, value in record["parameters"].items()}

    def is_current(self, chapter: str, values: Mapping[str, Any]) -> bool:
        """Whether a chapter finished with these values, on earlier chapters that are current too."""
        record = self.record(chapter)
        return (
            bool(record)
            and all(values.get(name) == value for name, value in record["parameters"].items())
            and all(self.is_current(need, values) for need in CHAPTERS[chapter].needs)
            and record["built_on"] == self._built_on(chapter, values)
        )

    def _built_on(self, chapter: str, values: Mapping[str, Any]) -> dict[str, str]:
        earlier = [*CHAPTERS[chapter].needs, *(n for n in CHAPTERS[chapter].reads if self.is_current(n, values))]
        return {name: self.record(name).get("key", "") for name in earlier}


def reference() -> Results:
    """The recorded real-data run that ships with the book."""
    return Results(data_path("reference"), "the reference run")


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
        write_json(folder / "run.json", results.json("run") | fields | {"inputs": inputs, "chapters": records})


def versions() -> dict[str, str]:
    found = {name: next(iter(metadata.distributions(name=name)), None) for name in sorted(PACKAGES)}
    return {"python": platform.python_version()} | {name: dist.version for name, dist in found.items() if dist}


class Run(Results):
    """A run folder as one chapter writes to it. `values` holds every parameter of the run."""

    def __init__(self, folder: Path, chapter: str, values: Mapping[str, Any], own: Mapping[str, Any]) -> None:
        super().__init__(folder)
        self.chapter, self.values, self._own = chapter, values, dict(own)
        self._inputs: dict[str, str] = {}
        self._started, self._writing = time.monotonic(), False

    def output(self, filename: str) -> Path:
        """Where this chapter keeps a file. Its earlier tables stay until it has something new to write."""
        folder = self.folder / self.chapter
        if not self._writing:
            for old in (*folder.glob("*.json"), *folder.glob("*.csv")):
                old.unlink()
            folder.mkdir(exist_ok=True)
            self._writing = True
        return folder / filename

    def save(self, name: str, table: pd.DataFrame) -> None:
        with whole_file(self.output(f"{name}.csv")) as scratch:
            table.to_csv(scratch, index=False, float_format="%.6g", lineterminator="\n")

    def save_json(self, name: str, value: object) -> None:
        write_json(self.output(f"{name}.json"), value)

    def note_input(self, name: str, sha256: str) -> None:
        self._inputs[name] = sha256

    def stage(self, name: str, key: Mapping[str, Any], make: Callable[[Path], object]) -> Path:
        """The folder that `make` fills, made once for each `key` of parameters and input hashes.

        A killed `make` finds its unfinished folder again, and may resume from it.
        """
        done = self.folder / "cache" / f"{name}-{digest(dict(key))[:16]}"
        done.parent.mkdir(exist_ok=True)
        with FileLock(done.with_name(f".{done.name}.lock")):
            if not done.is_dir():
                partial = done.with_name(f"{done.name}.partial")
                partial.mkdir(exist_ok=True)
                make(partial)
                Path(partial).replace(done)
        return done

    def finish(self) -> None:
        """Mark the chapter as done, so that later chapters may build on it."""
        basis = {"parameters": self._own, "inputs": self._inputs, "built_on": self._built_on(self.chapter, self.values)}
        timing = {"seconds": round(time.monotonic() - self._started, 1), "finished": time.time()}
        self.save_json("chapter", basis | {"key": digest(basis)[:16]} | timing | {"versions": versions()})
        update_provenance(self.folder)
