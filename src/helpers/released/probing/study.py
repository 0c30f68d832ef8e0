from dataclasses import replace
from pathlib import Path

import pandas as pd

from helpers.probing.models import Model as Encoder
from helpers.probing.parallel import in_parallel, workers
from helpers.probing.prober import Prober
from helpers.replication.prober import new_prober
from helpers.runs.folder import Run

__all__ = ["Encoder", "Study", "in_parallel", "workers"]


class Study(Prober):
    load = Prober.embedder

    def __init__(self, run: Run, encoders: list[str], occurrences: int, encoder_occurrences: int, seed: int) -> None:
        vars(self).update(vars(new_prober(run, encoders, occurrences, encoder_occurrences, seed)))
        self.run, self.occurrences = run, self.sample.occurrences
        # Callers tell the pretrained encoders by their blank step, so each checkpoint is a model of its own.
        short = [Path(model.source).name for model in self.others]
        self.others = [
            replace(model, name=name if short.count(name) == 1 else model.source, step=None, final=True)
            if model.step is not None
            else model
            for model, name in zip(self.others, short, strict=True)
        ]

    @classmethod
    def of(cls, run: Run) -> "Study":
        return cls(run, *(run.values[name] for name in ("encoders", "occurrences", "encoder_occurrences", "seed")))

    def neighbour_counts(self) -> pd.DataFrame:
        return self.sample.neighbours
