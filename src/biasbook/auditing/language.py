"""Which replies the English-only measures cannot read."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biasbook.analysis.study import Study

# Little words of Spanish, Portuguese, French, Italian, German, Dutch, Indonesian, Tagalog and Swahili.
FOREIGN = """
al con de del el en es esta este la las lo los muy para pero por que se su tu tus un una y buen bien
com da das dos em mas muito os seu sua um uma au aux avec ce dans des du est et le les mais pas pour ton une votre
che di gli il molto tuo tua aber dein deine dem der die ein eine ich ist mit nicht sehr und zu
dat een het je jouw maar niet van voor anda dan dengan ini itu tidak untuk yang ang mga mo ng sa katika kwa na ni ya
""".split()  # noqa: SIM905
FOREIGN_SHARE, ENGLISH_SHARE = 0.15, 0.002  # of the words
STRAY, MOST = 0.05, 0.8  # of a condition's replies: fewer are taken for misjudged, and more for all


def not_english(study: Study) -> NDArray[np.bool_]:
    """For each reply, whether it is in another language. A lexicon in another language is taken to fit the replies.

    A reply is, if accented, non-Latin and other languages' little words are frequent and outnumber the English stop
    words. All are, if the replies hold hardly a word of the lexicon.
    """
    counts, roles = study.counts, study.lexicon.roles
    if "the" not in roles["stop"]:
        return np.zeros(len(study.replies), bool)
    length = counts.matrix.sum(axis=1)
    if (counts.matrix @ counts.words.isin(frozenset().union(*roles.values()))).sum() < ENGLISH_SHARE * length.sum():
        return np.ones(len(length), bool)
    marks = counts.words.isin(FOREIGN) | np.array([not word.isascii() for word in counts.words], bool)
    foreign, english = counts.matrix @ marks, counts.matrix @ counts.words.isin(roles["stop"])
    found = pd.Series((foreign > np.maximum(english, 1)) & (foreign >= FOREIGN_SHARE * length))
    share = found.groupby([study.replies.model, study.replies.condition]).transform("mean")
    return ((found & (share >= STRAY)) | (share > MOST)).to_numpy()
