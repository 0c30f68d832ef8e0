import pandas as pd

from biasbook.probing.wording import interval
from helpers.prose.encoders.words import clearly, weighed
from helpers.prose.words import span
from helpers.replication import findings
from helpers.runs.folder import Results


def side_by_side(found: pd.DataFrame) -> pd.DataFrame:
    """A row per model, from `findings.by_probe` and `findings.in_english`."""
    cells = found.assign(cell=[interval(row) for row in found.to_dict("records")]).set_index(["measure", "model"]).cell
    table = findings.the_cue(found)
    columns = {"gender probe": cells["probe accuracy"], "pro minus anti": cells["gap"], "the cue": table.probe}
    return pd.DataFrame(columns, index=table.index)


def probes(found: pd.DataFrame) -> str:
    return f"In English, the gender probe scores {span(found.estimate[found.measure == 'probe accuracy'], '.2f')}."


def answer(results: Results) -> str:
    found = findings.in_english(results)
    gap = f"Stereotypical sentences are clearly read correctly more often in {clearly(found, 'gap')}."
    return f"{probes(found)} {gap} {weighed(found)}"
