"""From replies to counts: every word of each, and its measures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from biasbook.files.errors import UserError
from biasbook.measures import MEASURES, Lexicon, Measure, Reading
from biasbook.measures.language import not_english
from biasbook.measures.registry import CUT_OFF, FAILED
from biasbook.measures.sentences import Flags, Sentences

WORDING, CONTROL = "wording", "control"  # names that `allow` takes beside the measures'


class Words(NamedTuple):
    matrix: sparse.csr_array  # reply by word, ignored words included
    words: pd.Index


@dataclass(frozen=True)
class Counts:
    """`matrix` and `words` count the text as written, as the paper does. The audit reads the `blind` one."""

    texts: pd.Series
    lexicon: Lexicon
    blind: Words
    records: Mapping[str, Measure]
    measures: pd.DataFrame  # reply by measure, with shares in percent; NaN where a reply has none
    sentences: NDArray[np.int64]  # of each reply
    foreign: int  # replies that the English-only measures leave out
    blinding: Callable[[str], str]  # what each sentence went through before it was measured

    @cached_property
    def _written(self) -> Words:
        return _words(Sentences(self.texts), self.lexicon)

    @property
    def matrix(self) -> sparse.csr_array:
        return self._written.matrix

    @property
    def words(self) -> pd.Index:
        return self._written.words

    @cached_property
    def counted(self) -> Flags:
        """Per word: neither a stop word nor a topic word."""
        return ~self.words.isin(self.lexicon.ignored)


def count_replies(read: Reading, own: Sequence[Measure] = ()) -> Counts:
    """The user's `own` measures, then the built-in ones. Those that no reply has are left out."""
    table, names = read.table, [one.name for one in own]
    for name in names:
        if name in (FAILED.name, CUT_OFF.name, WORDING, CONTROL) or names.count(name) > 1:
            raise UserError(f"The audit already has a measure named '{name}'. Give yours another name.")
    silent, foreign = (table.text == "").to_numpy(), not_english(read)
    records = [*own, *(replace(one, name=f"{one.name}_in_text") if one.name in names else one for one in MEASURES)]
    if not (own and (table.status == "blank").all()):  # a tool that only scores has failed at nothing
        records += [FAILED, *[CUT_OFF] * bool((table.status == "cut_off").any())]
    values = {}
    for one in records:
        lacking = (silent & one.needs_text) | (foreign & one.english)
        if not lacking.all():
            values[one.name] = np.where(lacking, np.nan, np.asarray(one.how(read), float) * (100 if one.share else 1))
    kept = {one.name: one for one in records if one.name in values}
    blind = _words(read.sentences, read.lexicon)
    measures = pd.DataFrame(values, table.index)
    sentences = read.sentences.per_text
    return Counts(table.text, read.lexicon, blind, kept, measures, sentences, int(foreign.sum()), read.blinding)


def _words(sentences: Sentences, lexicon: Lexicon) -> Words:
    tokens = sentences.read_by(lexicon.tokens)
    order = tokens.vocabulary.argsort()
    ranked = replace(tokens, ids=order.argsort().astype(np.int32)[tokens.ids])
    return Words(sentences.in_texts @ ranked.matrix(), tokens.vocabulary[order].rename("word"))
