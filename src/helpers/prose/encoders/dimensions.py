import pandas as pd

from biasbook.probing.erasure import ROUNDS
from biasbook.probing.wording import interval
from helpers.prose.encoders.words import only
from helpers.replication.claims import judged
from helpers.replication.findings import named
from helpers.runs.folder import Results
from helpers.stats.claims import SEEN


def best_and_rest(results: Results) -> str:
    table = named(results.table("dimensions/models"))
    ours = table[table.model == table.model[0]].set_index("probe").accuracy
    return (
        f"In {table.model[0]}, the best single dimension scores {ours['rank 1']:.2f}. Without it the probe scores "
        f"{ours['all but the best']:.2f}, against {ours['all']:.2f} with it."
    )


def erasure(scores: pd.DataFrame) -> str:
    inlp = scores[scores.method == "INLP"].set_index("removed")
    gone = inlp.index[inlp.low <= 0.5]
    finding = (
        f"first includes chance with {gone[0]} removed" if len(gone) else f"is still above chance with {ROUNDS} removed"
    )
    leace = interval(scores[scores.method == "LEACE"].iloc[0])
    return f"The interval under INLP {finding}. After LEACE, a probe scores {leace}."


def answer(results: Results) -> str:
    spread, sides = (rows for _, rows in named(judged(results, "dimensions")).groupby("claim", sort=False))
    verdict = "No. " if (spread.verdict == SEEN).all() else ""
    beaten, localised = (only(rows.model[rows.verdict == SEEN], len(rows)) for rows in (spread, sides))
    return (
        f"{verdict}{best_and_rest(results)} The other dimensions clearly beat the best one in {beaten}. "
        f"Once the classes are equal in size, female information is clearly more localised than male in {localised}."
    )
