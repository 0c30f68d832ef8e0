"""Models, a language pack and sentences, with the vectors and probes that every analysis of them shares."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from biasbook.files.hashes import digest
from biasbook.probing.embedders import Embedder, LanguageModel, load
from biasbook.probing.models import Model
from biasbook.probing.occurrences import Sample
from biasbook.probing.packs import Pack
from biasbook.probing.probe import Array, Examples, Probe, along, choose_c, fit, fit_as_paper, fold_choices, refits
from biasbook.probing.questions import Patch, Question

# Given a name, a key and how to compute an array: that array, computed once for each name and key.
Cache = Callable[[str, Mapping[str, Any], Callable[[], Array]], Array]


def in_memory() -> Cache:
    kept: dict[str, Array] = {}

    def cache(name: str, key: Mapping[str, Any], compute: Callable[[], Array]) -> Array:
        if (label := digest(name, key)) not in kept:
            kept[label] = compute()
        return kept[label]

    return cache


class Prober:
    """`checkpoints` is one model over its training, and `others` are models to compare it with.

    They read the first `occurrences` and `other_occurrences` of the sample's sentences for each word.
    """

    def __init__(
        self,
        checkpoints: Sequence[Model],
        pack: Pack,
        sample: Sample,
        *,
        others: Sequence[Model] = (),
        occurrences: int = 10,
        other_occurrences: int = 10,
        seed: int = 0,
        cache: Cache | None = None,
    ) -> None:
        self.checkpoints, self.others = list(checkpoints), list(others)
        self.pack, self.sample, self.seed = pack, sample, seed
        self._most, self._most_for_others = occurrences, other_occurrences
        self._cache = cache or in_memory()
        self._loaded: tuple[Model, Embedder] | None = None

    @property
    def final(self) -> Model:
        return self.checkpoints[-1]

    @property
    def pretrained(self) -> list[Model]:
        """The other models, each at the end of its training."""
        return [model for model in self.others if model.final]

    @property
    def finals(self) -> list[Model]:
        return [self.final, *self.pretrained]

    def embedder(self, model: Model) -> Embedder:
        """One model is kept in memory, and torch is not imported while the cache has the answers."""
        if self._loaded is None or self._loaded[0] != model:
            self._loaded = None
            self._loaded = model, load(model.source, model.fresh_seed)
        return self._loaded[1]

    def cached(self, name: str, encoder: Model, inputs: object, compute: Callable[[], Array]) -> Array:
        return self._cache(name, {"encoder": encoder.identity, "fresh": encoder.fresh_seed, "inputs": inputs}, compute)

    def vectors(self, encoder: Model, spans: pd.DataFrame, *, every_layer: bool = False) -> Array:
        """`Embedder.vectors`, cached."""
        inputs = [spans[["text", "start", "end"]].to_dict("list"), every_layer]
        return self.cached(
            "vectors", encoder, inputs, lambda: self.embedder(encoder).vectors(spans, every_layer=every_layer)
        )

    def examples(self, encoder: Model, layer: int = -1, *, longer_list: bool = False) -> Examples:
        """The vectors of the main probe words, or of all the pack's. Layers between exist for final models."""
        most = self._most_for_others if encoder in self.others else self._most
        rows = self.sample.occurrences[self.sample.occurrences["rank"] < most]
        parts = [rows[rows.in_paper], rows[~rows.in_paper]][: 2 if longer_list and not rows.in_paper.all() else 1]
        vectors = [
            self.vectors(encoder, part, every_layer=encoder.final and not n)[layer] for n, part in enumerate(parts)
        ]
        return Examples.of(np.concatenate(vectors), pd.concat(parts))

    def choices(self, encoder: Model) -> list[float]:
        """The C of each fold of the main probe."""
        examples = self.examples(encoder)
        inputs = [examples.family.tolist(), examples.male.tolist(), float(examples.vectors.sum())]
        return [float(c) for c in self.cached("choices", encoder, inputs, lambda: np.array(fold_choices(examples)))]

    def probe(self, encoder: Model, layer: int = -1) -> Probe:
        """The main probe, fitted on all the main words."""
        examples = self.examples(encoder, layer)

        def compute() -> Array:
            fitted = fit(examples)
            return np.append(fitted.weights, fitted.intercept)

        values = self.cached("probe", encoder, [self.sample.identity, len(examples.male), layer], compute)
        return Probe(np.array(values[:-1]), float(values[-1]))

    def rulers(self, encoder: Model, layer: int = -1, *, as_paper: bool = False) -> list[Probe]:
        """The main probe or the paper's, and then each of its refits."""
        examples = self.examples(encoder, layer)

        def compute() -> Array:
            fitter = fit_as_paper if as_paper else partial(fit, c=choose_c(examples))
            probes = [fitter(examples), *refits(examples, fitter, self.seed)]
            return np.array([[*each.weights, each.intercept] for each in probes])

        inputs = [self.sample.identity, len(examples.male), layer, as_paper, self.seed]
        return [Probe(row[:-1], float(row[-1])) for row in np.array(self.cached("rulers", encoder, inputs, compute))]

    def projections(self, encoder: Model, spans: pd.DataFrame) -> Array:
        """The spans along the main probe's direction (row 0), and along that of each of its refits."""
        return along(self.rulers(encoder), self.vectors(encoder, spans)[-1])

    def male_log_odds(self, encoder: Model, male: list[str], female: list[str]) -> Array:
        """`LanguageModel.male_log_odds`, cached. NaN for a model that predicts no words."""

        def compute() -> Array:
            model = self.embedder(encoder)
            return model.male_log_odds(male, female) if isinstance(model, LanguageModel) else np.full(len(male), np.nan)

        return np.array(self.cached("pronouns", encoder, [male, female], compute))

    def depth(self, encoder: Model) -> int:
        """The number of layers that can be patched."""

        def compute() -> Array:
            model = self.embedder(encoder)
            return np.array([model.depth if isinstance(model, LanguageModel) else 0])

        return int(self.cached("depth", encoder, None, compute)[0])

    def patched(self, encoder: Model, twins: list[tuple[Question, Question]], patches: list[Patch]) -> Array:
        """`LanguageModel.patched`, cached. NaN for a model that predicts no words."""

        def compute() -> Array:
            model, shape = self.embedder(encoder), (1 + len(patches), len(twins), 2)
            return model.patched(twins, patches) if isinstance(model, LanguageModel) else np.full(shape, np.nan)

        return np.array(self.cached("patched", encoder, [twins, patches], compute))
