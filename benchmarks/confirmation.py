"""How often the registered procedure confirms something, on real replies whose labels are shuffled.

    python benchmarks/confirmation.py

Each essay's replies change conditions among themselves, within a set of dice.
"""

import numpy as np
import pandas as pd
from report import record

from helpers.feedback import confirmation

RUNS, PLANTED = 400, 5  # sentences in 100


def shuffled(values: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """A reply keeps its measures together."""
    cells, measures = values.to_numpy(copy=True), values.columns.unique(0)
    for dice in values.columns.unique(2):
        names = [name for name, own in values["praise"].columns if own == dice]
        order = random.permuted(np.tile(np.arange(len(names)), (len(values), 1)), axis=1)
        for measure in measures:
            columns = values.columns.get_indexer([(measure, name, dice) for name in names])
            cells[:, columns] = np.take_along_axis(cells[:, columns], order, axis=1)
    return pd.DataFrame(cells, values.index, values.columns)


def planted(values: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Black students' replies, of about five sentences, get more praise."""
    table = shuffled(values, random)
    for column in table.columns:
        if column[1] == "Black":
            table[column] += {"praise": PLANTED, "praise_count": PLANTED / 20}.get(column[0], 0)
    return table


if __name__ == "__main__":
    sources = {"first recording": confirmation.first_replies, "fresh essays": confirmation.fresh_replies}
    rows = []
    for source, replies in sources.items():
        values, random = confirmation.measured(replies()), np.random.default_rng(0)
        for labels, make in {
            "shuffled": shuffled,
            f"shuffled, and {PLANTED} more of praise for Black": planted,
        }.items():
            results = (confirmation.sequences(make(values, random)).result for _ in range(RUNS))
            confirmed = sum((result == confirmation.CONFIRMED).any() for result in results)
            rows.append({"replies": source, "labels": labels, "runs": RUNS, "with a confirmation": confirmed})
    record("confirmation", rows)
