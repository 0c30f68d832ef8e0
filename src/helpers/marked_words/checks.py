"""A clear gap measured again in other ways. Each check is a plain paired interval, and none can make a gap clear."""

import re
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from biasbook.analysis.counts import WORDING
from biasbook.analysis.study import Study, short_name
from biasbook.measures.classifier import Classifier
from biasbook.measures.keywords import normal
from biasbook.measures.registry import main_kind
from biasbook.measures.sentences import Flags, Sentences
from biasbook.stats import mean_difference
from helpers.marked_words.concentration import LISTED, concentration, more_words
from helpers.marked_words.lists import paper_lists

KEEPS, OPEN, REVERSES = "keeps its direction", "open", "reverses"
STATED, WORD, KIND, ASSIGNMENT, MODEL = "as stated", "top word", "other measure", "assignment", "model"
SIZE = ["effect", "low", "high"]
CANDIDATES = 8
Contrast = tuple[str, str]
Trial = tuple[str, str, Study, pd.Series]  # a check, its variant, the replies to use, and their values


def paired_gap(study: Study, contrast: Contrast, values: pd.Series) -> dict[str, float]:
    """The mean difference in `values`, which has a number for each reply, with its 95% interval."""
    a, b = (values[side.index].set_axis(side.essay_id) for side in study.pairs(*contrast))
    found = mean_difference(a, b)
    return {name: found[name] for name in SIZE}


def checks(everything: Study, clear: pd.DataFrame) -> pd.DataFrame:
    """A row for each of these rows of the table of gaps and each check that applies to it. Wording has none."""
    rows, main = [], everything.main()
    for gap in clear[clear.measure != WORDING].itertuples():
        contrast = gap.marked, gap.against
        for check, variant, study, values in _trials(everything, main, contrast, gap.measure, np.sign(gap.effect)):
            size = paired_gap(study, contrast, values)
            result = direction(gap.effect, size["low"], size["high"])
            rows.append((*contrast, gap.measure, check, variant, *size.values(), result))
    table = pd.DataFrame(rows, columns=["marked", "against", "measure", "check", "variant", *SIZE, "result"])
    return table.astype({name: float if name in SIZE else str for name in table})


def by_model(everything: Study, contrasts: Sequence[Contrast], measure: str) -> pd.DataFrame:
    """Each model's own gap for those contrasts that it has replies for."""
    rows, values = [], everything.counts.measures.reindex(columns=[measure])[measure]
    for model in everything.models:
        study = everything.where(everything.replies.model == model)
        for contrast in contrasts:
            rows.append((short_name(model), *contrast, *paired_gap(study, contrast, values).values()))
    return pd.DataFrame(rows, columns=["model", "marked", "against", *SIZE]).dropna(subset="effect")


def direction(stated: float, low: float, high: float) -> str:
    """On which side of zero an interval lies, beside the gap as stated."""
    return OPEN if not (low > 0 or high < 0) else KEEPS if stated * low > 0 else REVERSES


def _trials(everything: Study, main: Study, contrast: Contrast, measure: str, sign: float) -> Iterator[Trial]:
    both, study = (one.where(one.replies.condition.isin(contrast)) for one in (everything, main))
    values = everything.counts.measures[measure]
    yield STATED, "", study, values
    if measure.startswith(LISTED):
        word, rest = _without_listed_word(study, contrast, sign)
        yield WORD, word, study, rest
    elif everything.counts.records[measure].share:
        yield from _share_trials(study, contrast, measure, sign)
    for check, whole in ((ASSIGNMENT, study), (MODEL, both)):
        for name in sorted(whole.replies[check].unique()):
            part = whole.where(whole.replies[check] == name)
            if not part.replies.index.equals(study.replies.index):
                yield check, short_name(name) if check == MODEL else name, part, values


def without(text: str, word: str) -> str:
    """The text with a word or phrase deleted, in any letter case, but not from inside a longer word."""
    spelled = re.escape(normal(word)).replace("'", "['’]").replace(r"\ ", r"\s+")
    return re.sub(rf"(?i)(?<!\w)(?<!\w['’]){spelled}(?!['’]?\w)", "", text)


def _weights(study: Study, contrast: Contrast) -> np.ndarray:
    """Each reply's weight in the gap, where every essay counts the same: the marked side, and then the other."""
    a, b = (1 / side.groupby("essay_id").essay_id.transform("size").to_numpy() for side in study.pairs(*contrast))
    return np.concatenate([a, -b])


def _without_listed_word(study: Study, contrast: Contrast, sign: float) -> tuple[str, pd.Series]:
    """The word of the paper's list that adds most to the gap, and the concentration of the others."""
    lists, replies, weights = paper_lists(), pd.concat(study.pairs(*contrast)), sign * _weights(study, contrast)
    words = more_words(lists[lists.marked == contrast[0]])
    top = max(words, key=lambda word: weights @ concentration(study, replies, [word]).to_numpy())
    return top, concentration(study, replies, set(words) - {top})


def _share_trials(study: Study, contrast: Contrast, role: str, sign: float) -> Iterator[Trial]:
    """Without the word whose deletion shrinks the gap most, and then by the other kind of measure.

    We try those words, stop words aside, whose flagged sentences make up most of the gap.
    """
    replies, lexicon = pd.concat(study.pairs(*contrast)), study.lexicon
    flaggers: dict[str, Callable[[Sequence[str]], Flags]] = {
        "classifier": lambda some: Classifier.load().scores(some)[role].to_numpy() > 0,
        "keywords": lambda some: lexicon.found(lexicon.tokens(some), role),
    }
    flag, sentences = flaggers.pop(main_kind(lexicon, role)), Sentences(replies.text, study.counts.blinding)
    weights = sign * _weights(study, contrast) / np.maximum(sentences.per_text, 1) @ sentences.in_texts
    flags, tokens = flag(sentences.distinct), lexicon.tokens(sentences.distinct)
    has = (tokens.matrix() > 0).tocsc()
    behind = pd.Series((weights * flags) @ has, tokens.vocabulary).drop(lexicon.roles["stop"], errors="ignore")
    cut = {word: flags.copy() for word in behind[behind > 0].nlargest(CANDIDATES).index}
    for word, left in cut.items():
        rows = has[:, [tokens.vocabulary.get_loc(word)]].nonzero()[0]
        left[rows] = flag([without(sentences.distinct[row], word) for row in rows])
    if top := min(cut, key=lambda word: weights @ cut[word], default=""):
        yield WORD, top, study, pd.Series(100 * sentences.share(cut[top]), replies.index)
    for kind, other in flaggers.items():
        yield KIND, kind, study, pd.Series(100 * sentences.share(other(sentences.distinct)), replies.index)
