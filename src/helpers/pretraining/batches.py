"""Packed, masked batches that depend on the seed and the step alone, so a resumed run sees the same ones."""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from helpers.pretraining.tokenizer import CLS, MASK, SEP, SPECIAL, Tokens
from helpers.runs.parameters import Recipe

VALIDATION_TOKENS = 32_768
_FREQUENCY_SAMPLE = 1_000_000


class Batch(NamedTuple):
    """Row i hides the tokens `targets[i]`, which stood at `positions[i]`."""

    inputs: NDArray[np.int64]
    positions: NDArray[np.int64]
    targets: NDArray[np.int64]


class Shortlist(NamedTuple):
    """The pieces that a step scores, in rising order, and the chance that each had of being on the list."""

    pieces: NDArray[np.int64]
    chances: NDArray[np.float32]


def mask_rows(text: NDArray[np.integer], rate: float, vocabulary: int, dice: np.random.Generator) -> Batch:
    """Choose the same number of tokens in each row, at least one. Hide 80%, replace 10%, keep 10%."""
    count = max(1, round(rate * text.shape[1]))
    positions = 1 + dice.random(text.shape).argsort(axis=1)[:, :count]
    inputs = np.pad(text.astype(np.int64), ((0, 0), (1, 1)))
    inputs[:, 0], inputs[:, -1] = CLS, SEP
    targets = np.take_along_axis(inputs, positions, axis=1)
    fate = dice.random(targets.shape)
    noise = dice.integers(len(SPECIAL), vocabulary, targets.shape)
    np.put_along_axis(inputs, positions, np.select([fate < 0.8, fate < 0.9], [MASK, noise], targets), axis=1)
    return Batch(inputs, positions, targets)


@functools.lru_cache(maxsize=8)
def _epoch_order(seed: int, epoch: int, rows: int, tokens: int) -> tuple[int, int]:
    """A stride that visits every row once, and a shift. Unlike a stored permutation, they take no memory."""
    dice = np.random.default_rng([seed, 1, epoch])
    stride = int(dice.integers(rows // 4, rows // 2 + 1)) + 1
    while math.gcd(stride, rows) != 1:
        stride += 1
    return stride, int(dice.integers(tokens))


def _rows(tokens: Tokens, starts: list[int], length: int) -> Tokens:
    return np.asarray(tokens[(np.array(starts)[:, None] + np.arange(length)) % len(tokens)])


def training_batch(tokens: Tokens, recipe: Recipe, vocabulary: int, step: int) -> Batch:
    length = recipe.sequence_length - 2
    rows = max(1, len(tokens) // length)
    starts = []
    for number in range(step * recipe.train_batch, (step + 1) * recipe.train_batch):
        epoch, index = divmod(number, rows)
        stride, shift = _epoch_order(recipe.seed, epoch, rows, len(tokens))
        starts.append(shift + index * stride % rows * length)
    dice = np.random.default_rng([recipe.seed, 2, step])
    return mask_rows(_rows(tokens, starts, length), recipe.mask_rate, vocabulary, dice)


def piece_shares(tokens: Tokens, vocabulary: int) -> NDArray[np.float64]:
    """Each piece's share of a sample of the text. None is zero."""
    places = np.random.default_rng(0).integers(len(tokens), size=_FREQUENCY_SAMPLE)
    counts = 1 + np.bincount(tokens[np.sort(places)], minlength=vocabulary)
    return np.asarray(counts / counts.sum())


def shortlist(batch: Batch, shares: NDArray[np.float64], recipe: Recipe, step: int) -> Shortlist:
    """The batch's right answers, and rivals drawn by frequency: the sampled softmax of Jean et al. (2015).

    Dividing each score by its piece's chance lets a rare piece stand for the many that were not drawn.
    """
    rivals = np.random.default_rng([recipe.seed, 3, step]).choice(len(shares), recipe.rivals, p=shares)
    pieces = np.union1d(batch.targets, rivals)
    return Shortlist(pieces, (1 - (1 - shares[pieces]) ** (batch.targets.size + recipe.rivals)).astype(np.float32))


def validation_batch(tokens: Tokens, sequence_length: int, vocabulary: int, most: int = VALIDATION_TOKENS) -> Batch:
    """Up to `most` tokens from all over the split. The masks (15%) are the same for every seed and recipe."""
    length = sequence_length - 2
    rows = max(1, min(len(tokens) // length, most // sequence_length))
    starts = [row * (len(tokens) // rows) for row in range(rows)]
    return mask_rows(_rows(tokens, starts, length), 0.15, vocabulary, np.random.default_rng(0))
