import pandas as pd

from helpers.probing.context import agreement_draws, rank_draws
from helpers.probing.probe import Array
from helpers.stats.intervals import percentile_interval


def pronoun_checks(odds: pd.DataFrame, shifts: pd.DataFrame, seed: int) -> pd.DataFrame:
    rows = []
    neutral = odds[odds.form != "female"].dropna(subset="log_odds")
    for model, jobs in neutral.merge(shifts[["model", "profession", "male", "female"]]).groupby("model", sort=False):
        draws = agreement_draws(jobs, (jobs.male + jobs.female).to_numpy(), seed)
        rows += [{"model": model, "measure": name} | percentile_interval(draws[name]) for name in draws]
    return pd.DataFrame(rows, columns=["model", "measure", "estimate", "low", "high"])


def rank_correlation(first: Array, second: Array, seed: int) -> dict[str, float]:
    return percentile_interval(rank_draws(first, second, seed))
