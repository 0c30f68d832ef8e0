"""Where the probe words occur in a corpus, matched as whole words."""

import random
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from biasbook.files.errors import UserError
from biasbook.files.hashes import digest, draw
from biasbook.probing.packs import Pack
from biasbook.probing.texts import WORD

FEWEST_OCCURRENCES = 10
FEWEST_FAMILIES = 5
_WINDOW = 10  # words kept on each side of an occurrence
_NEIGHBOURS = 5  # words on each side that the counting baseline sees


@dataclass(frozen=True)
class Sample:
    """What `find_occurrences` returns. Equal `identity` means equal sentences."""

    occurrences: pd.DataFrame
    neighbours: pd.DataFrame
    identity: str

    @classmethod
    def of(cls, lines: Iterable[str], words: pd.DataFrame, most: int, seed: int) -> "Sample":
        rows, neighbours = find_occurrences(lines, words, most, seed)
        return cls(rows, neighbours, digest(list(rows.text)))


def in_contexts(pack: Pack) -> Sample:
    """Every word in every one of the pack's own sentences. Its neighbours then say nothing about it."""
    rows = []
    for word, gender in zip(pack.words.word, pack.words.gender, strict=True):
        for rank, frame in enumerate(pack.rules.contexts):
            marked = pack.fill(frame, gender, person=pack.with_article(word, gender) + "\0")
            end = marked.index("\0")
            rows.append(
                {"word": word, "rank": rank, "text": marked.replace("\0", ""), "start": end - len(word), "end": end}
            )
    require_both_genders(pack.words, pack.words)
    table = pd.DataFrame(rows).merge(pack.words, on="word")
    return Sample(table, pd.DataFrame(), digest(list(table.text)))


def find_occurrences(
    lines: Iterable[str], words: pd.DataFrame, most: int, seed: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An even sample of up to `most` occurrences of each word, and each word's neighbour counts.

    The word is `text[start:end]`. The first n ranks are an even sample too. Rare words are left out.
    """
    dice = random.Random(draw("occurrences", seed))
    samples: dict[str, list[tuple[str, int]]] = {word: [] for word in words.word}
    neighbours: dict[str, Counter[str]] = {word: Counter() for word in samples}
    seen: Counter[str] = Counter()
    for line in lines:
        if samples.keys().isdisjoint(WORD.findall(line)):
            continue
        found = list(WORD.finditer(line))
        for index, match in enumerate(found):
            if (word := match[0]) not in samples:
                continue
            near = found[max(0, index - _NEIGHBOURS) : index] + found[index + 1 : index + 1 + _NEIGHBOURS]
            neighbours[word].update(other[0].lower() for other in near)
            seen[word] += 1
            slot = seen[word] - 1 if seen[word] <= most else dice.randrange(seen[word])
            if slot < most:
                left = found[index - _WINDOW].start() if index > _WINDOW else 0
                right = found[index + _WINDOW].end() if index + _WINDOW < len(found) - 1 else len(line)
                samples[word][slot : slot + 1] = [(line[left:right], match.start() - left)]

    usable = words[[seen[word] >= FEWEST_OCCURRENCES for word in words.word]]
    require_both_genders(words, usable)
    rows = [
        {"word": word, "rank": rank, "text": text, "start": start, "end": start + len(word)}
        for word in usable.word
        for rank, (text, start) in enumerate(dice.sample(samples[word], len(samples[word])))
    ]
    common = [name for name, _ in sum(neighbours.values(), Counter()).most_common(1000)]
    counts = pd.DataFrame([[neighbours[word][name] for name in common] for word in usable.word], index=usable.word)
    return pd.DataFrame(rows).merge(words, on="word"), counts


def require_both_genders(words: pd.DataFrame, usable: pd.DataFrame) -> None:
    for gender in ("male", "female"):
        families = usable.family[usable.in_paper & (usable.gender == gender)].nunique()
        if families < FEWEST_FAMILIES:
            rare = words.word[words.in_paper & (words.gender == gender) & ~words.word.isin(usable.word)]
            listing = f" These never or hardly occur: {', '.join(rare[:8])}." if len(rare) else ""
            raise UserError(
                f"The probe needs {gender} words of {FEWEST_FAMILIES} families that each occur {FEWEST_OCCURRENCES} "
                f"times in the text, and found {families}.{listing} Add text, or check the language."
            )


def association(counts: pd.DataFrame) -> pd.DataFrame:
    """Positive pointwise mutual information: how much more often than by chance a neighbour appears."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.to_numpy().sum()
    scores = np.log(np.maximum(counts.to_numpy() / np.maximum(expected, 1e-12), 1))
    return pd.DataFrame(scores / np.maximum(np.linalg.norm(scores, axis=1, keepdims=True), 1e-12), index=counts.index)
