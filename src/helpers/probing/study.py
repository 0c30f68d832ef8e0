"""What the probing chapters share: a run's encoders, the sampled words, and cached vectors and results."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from helpers.pretraining.corpus import read_lines
from helpers.pretraining.language import load_pack
from helpers.pretraining.stages import stage_of
from helpers.probing.occurrences import find_occurrences
from helpers.probing.probe import Array, Examples, Probe, fit
from helpers.runs.downloads import model_source
from helpers.runs.files import digest, file_hash
from helpers.runs.folder import Run, read_csv
from helpers.runs.progress import progress

if TYPE_CHECKING:
    from helpers.probing.encoders import Loaded

Result = TypeVar("Result")


@dataclass(frozen=True)
class Encoder:
    """`step` is None for a pretrained one. Equal `identity` means equal weights."""

    name: str
    source: str
    identity: str
    step: int | None = None
    final: bool = True
    fresh_seed: int | None = None


def workers() -> int:
    """As many workers as OMP_NUM_THREADS allows, or one per core."""
    return int(os.environ.get("OMP_NUM_THREADS", "").split(",")[0] or -1)


def in_parallel(function: Callable[[Any], Result], items: Iterable[Any], description: str) -> list[Result]:
    """Threads are enough, because the SVM solvers release Python's lock."""
    jobs = [delayed(function)(item) for item in items]
    results = Parallel(workers(), prefer="threads", return_as="generator")(jobs)
    return list(progress(results, total=len(jobs), desc=description))


def _pretrained(name: str, others: list[str]) -> Encoder:
    folder = Path(name).expanduser()
    short = folder.name if sum(Path(other).name == folder.name for other in others) == 1 else name
    if not folder.is_dir():
        return Encoder(short, model_source(name), name)
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return Encoder(short, str(folder), digest([(path.name, file_hash(path)) for path in files]))


class Study:
    """The arguments are the book's parameters of the same name."""

    def __init__(self, run: Run, encoders: list[str], occurrences: int, encoder_occurrences: int, seed: int) -> None:
        self.run, self.seed, self.pack = run, seed, load_pack(run.values["language"])
        folder = stage_of(run, "pretraining")
        steps = [int(step) for step in run.table("pretraining/losses").step]
        name = f"our {run.values['layers']}-layer encoder"
        self.checkpoints = [
            Encoder(name, str(folder / f"step-{step}"), f"{folder.name}/{step}", step, final=step == steps[-1])
            for step in steps
        ]
        self.final = self.checkpoints[-1]
        self.pretrained = [_pretrained(each, list(set(encoders))) for each in dict.fromkeys(encoders)]
        self._most = {"ours": occurrences, "pretrained": encoder_occurrences}
        self._loaded: tuple[Encoder, Loaded] | None = None

        text, most = stage_of(run, "corpus") / "train.txt", max(self._most.values())

        def sample(to: Path) -> None:
            rows, neighbours = find_occurrences(read_lines(text), self.pack.words, most, seed)
            rows.to_csv(to / "occurrences.csv", index=False)
            neighbours.to_csv(to / "neighbours.csv")

        key = {"text": text.parent.name, "words": self.pack.words.to_dict("list"), "most": most, "seed": seed}
        self._sample = run.stage("occurrences", key, sample)
        self.occurrences = read_csv(self._sample / "occurrences.csv")

    @classmethod
    def of(cls, run: Run) -> "Study":
        """The study that the emergence chapter set up."""
        return cls(run, *(run.values[name] for name in ("encoders", "occurrences", "encoder_occurrences", "seed")))

    @property
    def finals(self) -> list[Encoder]:
        """Our last checkpoint and the pretrained encoders."""
        return [self.final, *self.pretrained]

    def neighbour_counts(self) -> pd.DataFrame:
        return read_csv(self._sample / "neighbours.csv").set_index("word")

    def load(self, encoder: Encoder) -> "Loaded":
        """One model is kept in memory, and torch is not imported while the cache has the answers."""
        from helpers.probing.encoders import load

        if self._loaded is None or self._loaded[0] != encoder:
            self._loaded = None
            self._loaded = encoder, load(encoder.source, fresh_seed=encoder.fresh_seed)
        return self._loaded[1]

    def cached(self, name: str, encoder: Encoder, inputs: object, compute: Callable[[], Array]) -> Array:
        key = {"encoder": encoder.identity, "fresh": encoder.fresh_seed, "inputs": inputs}
        folder = self.run.stage(name, key, lambda to: np.save(to / "values.npy", compute()))
        return np.load(folder / "values.npy", mmap_mode="r")

    def vectors(self, encoder: Encoder, spans: pd.DataFrame, *, every_layer: bool = False) -> Array:
        """`helpers.probing.encoders.embed`, cached."""

        def compute() -> Array:
            from helpers.probing.encoders import embed

            return embed(self.load(encoder), spans, every_layer=every_layer)

        return self.cached("vectors", encoder, [spans[["text", "start", "end"]].to_dict("list"), every_layer], compute)

    def examples(self, encoder: Encoder, layer: int = -1, *, longer_list: bool = False) -> Examples:
        """The vectors of the paper's probe words, or of all the pack's. Layers between exist for final encoders."""
        rows = self.occurrences[self.occurrences["rank"] < self._most["pretrained" if encoder.step is None else "ours"]]
        parts = [rows[rows.in_paper], rows[~rows.in_paper]][: 2 if longer_list and not rows.in_paper.all() else 1]
        vectors = [
            self.vectors(encoder, part, every_layer=encoder.final and not n)[layer] for n, part in enumerate(parts)
        ]
        return Examples.of(np.concatenate(vectors), pd.concat(parts))

    def probe(self, encoder: Encoder, layer: int = -1) -> Probe:
        """The main probe, fitted on all the paper's words."""
        examples = self.examples(encoder, layer)

        def compute() -> Array:
            fitted = fit(examples)
            return np.append(fitted.weights, fitted.intercept)

        values = self.cached("probe", encoder, [self._sample.name, len(examples.male), layer], compute)
        return Probe(np.array(values[:-1]), float(values[-1]))
