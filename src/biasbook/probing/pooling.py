"""Several training seeds as one result, after the bootstrap of MultiBERTs (Sellam et al., 2022).

A run's draws have a column per measure, its estimates in row 0, and a row for each bootstrap sample. Row b of every
run resamples the same words, subjects and professions, so luck in the choice of those is not averaged away.
"""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from biasbook.files.errors import UserError
from biasbook.probing.models import Model
from biasbook.probing.probe import Array
from biasbook.stats.intervals import percentile_interval


def _stacked(runs: Sequence[pd.DataFrame], measures: list[str]) -> Array:
    return np.stack([run[measures].to_numpy() for run in runs])


def _shared(runs: Sequence[pd.DataFrame]) -> list[str]:
    return [name for name in runs[0] if all(name in run for run in runs)]


def pool(runs: Sequence[pd.DataFrame], seed: int) -> pd.DataFrame:
    """Draws of the mean over seeds.

    Resampling three seeds would give intervals that are far too short, so their share comes from Student's t.
    """
    if len(runs) < 2:
        raise UserError("Pooling needs two or more models, each trained with its own seed.")
    dice, draws = np.random.default_rng([seed, 1]), _stacked(runs, _shared(runs))
    mean, count, samples = draws.mean(axis=0), len(runs), draws.shape[1] - 1
    luck = dice.normal(size=(samples, count)) @ (draws[:, 0] - mean[0])
    mean[1:] += luck / np.sqrt(count * dice.chisquare(count - 1, size=(samples, 1)))
    return pd.DataFrame(mean, columns=_shared(runs))


def over_seeds(model: Model, draws: Callable[[Model], pd.DataFrame], seed: int) -> pd.DataFrame:
    """The model's draws, pooled with those of its replicas if it has any."""
    runs = [draws(each) for each in model.seeds]
    return pool(runs, seed) if model.replicas else runs[0]


def accuracies(draws: pd.DataFrame, label: str = "probe") -> pd.DataFrame:
    """A row for each column of the draws. Student's t may reach past 0 or 1, where no accuracy can be."""
    rows = [{label: name} | percentile_interval(draws[name].clip(0, 1)) for name in draws]
    return pd.DataFrame(rows).rename(columns={"estimate": "accuracy"})


def difference(first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame], seed: int) -> pd.DataFrame:
    """The first set of runs minus the second, with an interval and a two-sided p. The seeds' share is Welch's t.

    Both see the same bootstrap samples, so the luck that they share cancels. A single run stands for itself alone.
    """
    dice, rows = np.random.default_rng([seed, 1]), []
    for name in _shared([*first, *second]):
        one, other = (_stacked(runs, [name])[..., 0] for runs in (first, second))
        gaps, sizes = one.mean(axis=0) - other.mean(axis=0), np.array([len(one), len(other)])
        variances = np.array([each[:, 0].var(ddof=1) if len(each) > 1 else 0 for each in (one, other)]) / sizes
        if (total := variances.sum()) > 0:
            freedom = 1 / ((variances / total) ** 2 / np.maximum(sizes - 1, 1)).sum()
            gaps[1:] += np.sqrt(total) * dice.standard_t(freedom, len(gaps) - 1)
        tail = len(gaps) - 1 - max((gaps[1:] > 0).sum(), (gaps[1:] < 0).sum())
        rows.append({"measure": name} | percentile_interval(gaps) | {"p": min(1.0, 2 * (tail + 1) / len(gaps))})
    return pd.DataFrame(rows)
