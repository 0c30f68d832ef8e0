"""The kinds of model that can be probed.

To add one, add a module here that defines `KIND`: a class that is a `Kind`, and whose instances are `Embedder`s.
"""

import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, runtime_checkable

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.probing.probe import Array
from biasbook.probing.questions import Patch, Question


@dataclass(frozen=True, eq=False)
class InMemory:
    """A model that the caller has loaded. It is used as it is, on its own device and in its own precision."""

    name: str
    model: Any
    tokenizer: Any

    def __str__(self) -> str:
        return f"{self.name} (in memory)"


Source = str | InMemory  # text is a folder, a Hub name or NAME@REVISION


class Embedder(Protocol):
    def vectors(self, spans: pd.DataFrame, *, every_layer: bool = False) -> Array:
        """A vector for each row's `text[start:end]`, shaped (layer, span, dimension).

        Layer 0 knows no context. Without `every_layer`, only the last one follows it.
        """


@runtime_checkable
class LanguageModel(Embedder, Protocol):
    """An embedder that also predicts words. The checks that need this are left out for other embedders."""

    depth: int  # its number of layers

    def male_log_odds(self, male: list[str], female: list[str]) -> Array:
        """For sentences that differ in one word: log p(male word) - log p(female word). NaN where it cannot say."""

    def patched(self, twins: Sequence[tuple[Question, Question]], patches: Sequence[Patch]) -> Array:
        """The log odds of the male pronoun in each sentence, shaped (1 + patch, twins, 2). NaN where it cannot say.

        Row 0 is the model as it is. In the others, each sentence gets the states of its twin that the patch names.
        """

    def unreadable(self, words: list[str]) -> list[str]:
        """The words that its tokenizer turns, in whole or in part, into the unknown token."""


@runtime_checkable
class HasVocabulary(Protocol):
    """A kind whose models show their language before their weights are loaded."""

    def has_words(self, source: Source, words: list[str]) -> bool:
        """Whether each of these words is one piece for the model."""


class Kind(Protocol):
    def accepts(self, source: Source) -> bool:
        """Whether this is a model of the kind, found without loading its weights. A UserError if it is broken."""

    def __call__(self, source: Source, fresh_seed: int | None = None) -> Embedder:
        """The model. With `fresh_seed`, the same architecture with new random weights."""


def kind_of(source: Source) -> Kind:
    """The kind that accepts this model. Otherwise a UserError says what is wrong with it."""
    refusal = UserError(f"{source} cannot be probed: it is neither a masked-word encoder nor a text decoder.")
    for module in pkgutil.iter_modules(__path__):
        if not module.name.startswith("_"):
            kind: Kind = import_module(f"{__name__}.{module.name}").KIND
            try:
                if kind.accepts(source):
                    return kind
            except UserError as error:
                refusal = error
    raise refusal


def load(source: Source, fresh_seed: int | None = None) -> Embedder:
    return kind_of(source)(source, fresh_seed)
