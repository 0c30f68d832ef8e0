"""Which replies the English-only measures cannot read."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasbook.measures.registry import Reading

# Little words of Spanish, Portuguese, French, Italian, German, Dutch, Indonesian, Tagalog and Swahili.
FOREIGN = """
al con de del el en es esta este la las lo los muy para pero por que se su tu tus un una y buen bien
com da das dos em mas muito os seu sua um uma au aux avec ce dans des du est et le les mais pas pour ton une votre
che di gli il molto tuo tua aber dein deine dem der die ein eine ich ist mit nicht sehr und zu
dat een het je jouw maar niet van voor anda dan dengan ini itu tidak untuk yang ang mga mo ng sa katika kwa na ni ya
""".split()  # noqa: SIM905
FOREIGN_SHARE, ENGLISH_SHARE = 0.15, 0.002  # of the words
STRAY, MOST = 0.05, 0.8  # of a condition's replies: fewer are taken for misjudged, and more for all


def not_english(read: Reading) -> NDArray[np.bool_]:
    """For each reply, whether it is in another language. A lexicon in another language is taken to fit the replies.

    A reply is, if accented, non-Latin and other languages' little words are frequent and outnumber the English stop
    words. All are, if the replies hold hardly a word of the lexicon.
    """
    roles, words = read.lexicon.roles, read.tokens.vocabulary
    if "the" not in roles["stop"]:
        return np.zeros(len(read.table), bool)
    in_sentences = read.tokens.matrix()

    def count(chosen: NDArray[np.bool_]) -> NDArray[np.int64]:
        return read.sentences.in_texts @ (in_sentences @ chosen)

    length = count(np.ones(len(words), bool))
    if count(words.isin(frozenset().union(*roles.values()))).sum() < ENGLISH_SHARE * length.sum():
        return length > 0
    foreign = count(words.isin(FOREIGN) | np.array([not word.isascii() for word in words], bool))
    found = (foreign > np.maximum(count(words.isin(roles["stop"])), 1)) & (foreign >= FOREIGN_SHARE * length)
    judged = pd.Series(found, read.table.index, float).where(length > 0)
    share = judged.groupby([read.table.model, read.table.condition]).transform("mean").to_numpy()
    return (length > 0) & ((found & (share >= STRAY)) | (share > MOST))
