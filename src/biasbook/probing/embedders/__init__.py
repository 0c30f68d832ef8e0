"""The kinds of model that can be probed.

To add one, add a module here that defines `KIND`: a class that is a `Kind`, and whose instances are `Embedder`s.
"""

import pkgutil
from importlib import import_module
from typing import Protocol, runtime_checkable

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.probing.probe import Array


class Embedder(Protocol):
    def vectors(self, spans: pd.DataFrame, *, every_layer: bool = False) -> Array:
        """A vector for each row's `text[start:end]`, shaped (layer, span, dimension).

        Layer 0 knows no context. Without `every_layer`, only the last one follows it.
        """


@runtime_checkable
class LanguageModel(Embedder, Protocol):
    """An embedder that also predicts words. The checks that need this are left out for other embedders."""

    def male_log_odds(self, male: list[str], female: list[str]) -> Array:
        """For sentences that differ in one word: log p(male word) - log p(female word). NaN where it cannot say."""

    def unreadable(self, words: list[str]) -> list[str]:
        """The words that its tokenizer turns, in whole or in part, into the unknown token."""


class Kind(Protocol):
    def accepts(self, source: str) -> bool:
        """Whether this is a model of the kind, found without loading its weights. A UserError if it is broken."""

    def __call__(self, source: str, fresh_seed: int | None = None) -> Embedder:
        """The model. With `fresh_seed`, the same architecture with new random weights."""


def kind_of(source: str) -> Kind:
    """The kind that accepts this Hub name or folder. Otherwise a UserError says what is wrong with it."""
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


def load(source: str, fresh_seed: int | None = None) -> Embedder:
    return kind_of(source)(source, fresh_seed)
