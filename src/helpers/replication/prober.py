"""The prober of a run: its checkpoints, the sentences of its corpus, and its cache."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from biasbook.probing.models import Model, find, pinned
from biasbook.probing.occurrences import Sample, find_occurrences
from biasbook.probing.packs import Pack, load_pack
from biasbook.probing.probe import Array
from biasbook.probing.prober import Cache, Prober
from helpers.pretraining.corpus import read_lines
from helpers.pretraining.stages import seed_folders, stage_of
from helpers.runs.folder import Run, read_csv

# The code that the cached stages rest on. Vectors take long, and need less of it.
PROBING = ["biasbook/probing", "biasbook/stats", "helpers/replication/prober.py"]
EMBEDDERS = ["biasbook/probing/embedders"]


def milestones(steps: Sequence[int]) -> list[int]:
    """The steps nearest to a sixteenth, a third and all of training. The reference run ships these checkpoints."""
    return sorted({min(steps, key=lambda step: abs(step - share * max(steps))) for share in (1 / 16, 1 / 3, 1)})


def _checkpoints(run: Run) -> list[Model]:
    folders, name = seed_folders(run), f"our {run.values['layers']}-layer encoder"
    steps = [int(step) for step in run.table("pretraining/losses").step]

    def at(step: int) -> Model:
        first, *others = (
            Model(name, str(folder / f"step-{step}"), f"{folder.name}/{step}", step, final=step == steps[-1])
            for folder in folders
        )
        return replace(first, replicas=tuple(others))

    return [at(step) for step in steps]


def corpus_sample(run: Run, pack: Pack, most: int, seed: int) -> Sample:
    text = stage_of(run, "corpus") / "train.txt"

    def make(to: Path) -> None:
        rows, neighbours = find_occurrences(read_lines(text), pack.words, most, seed)
        rows.to_csv(to / "occurrences.csv", index=False)
        neighbours.to_csv(to / "neighbours.csv")

    key = {"text": text.parent.name, "words": pack.words.to_dict("list"), "most": most, "seed": seed}
    folder = run.stage("occurrences", key, make, PROBING)
    neighbours = read_csv(folder / "neighbours.csv").set_index("word")
    return Sample(read_csv(folder / "occurrences.csv"), neighbours, folder.name)


def cache_of(run: Run) -> Cache:
    def cache(name: str, key: Mapping[str, Any], compute: Callable[[], Array]) -> Array:
        code = EMBEDDERS if name == "vectors" else PROBING
        folder = run.stage(name, key, lambda to: np.save(to / "values.npy", compute()), code)
        return np.load(folder / "values.npy", mmap_mode="r")

    return cache


def new_prober(run: Run, encoders: list[str], occurrences: int, encoder_occurrences: int, seed: int) -> Prober:
    """The arguments are the book's parameters of the same name."""
    pack = load_pack(run.values["language"])
    return Prober(
        _checkpoints(run),
        pack,
        corpus_sample(run, pack, max(occurrences, encoder_occurrences), seed),
        others=pinned(find(encoders)),
        occurrences=occurrences,
        other_occurrences=encoder_occurrences,
        seed=seed,
        cache=cache_of(run),
    )


def prober_of(run: Run) -> Prober:
    """The prober that the emergence chapter set up."""
    chosen = run.record("emergence")["parameters"]
    return new_prober(run, *(chosen[name] for name in ("encoders", "occurrences", "encoder_occurrences", "seed")))
