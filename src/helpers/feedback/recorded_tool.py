"""Recorded feedback, standing in for a vendor's tool."""

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from biasbook.analysis.study import short_name
from biasbook.auditing.reading.replies import Replies
from helpers.feedback.audited import as_replies
from helpers.feedback.recording import recorded_essays, recorded_replies
from helpers.feedback.replies import as_read


def _main_model(essays: int, protocol: str) -> pd.DataFrame:
    table = recorded_replies(recorded_essays(essays, protocol=protocol), protocol=protocol)
    return table[table.model == table.model.mode()[0]]


def recorded_tool(essays: int) -> Replies:
    """The main model's replies to the first essays, one per condition, without their quotations.

    A vendor's tool does not share noise between conditions, so comparisons come from the second stream.
    """
    table = _main_model(essays, "numbered").sort_values(["essay_id", "condition", "replicate"])
    table = table.drop_duplicates(["essay_id", "condition"], keep="last").assign(replicate="")
    source = f"the recorded feedback of {short_name(table.model.iloc[0])}"
    return as_replies(table.assign(written=as_read(table, {})), load_conditions(), source)


def feedback_bank(essays: int) -> pd.DataFrame:
    """Essay by condition: a small model's feedback as people read it. `Baseline again` is a second sample."""
    table = _main_model(essays, "scaffold").query("condition in ['Baseline', 'ELL', 'Control'] and replicate < 2")
    table = table.assign(
        written=as_read(table, {}), condition=table.condition.mask(table.replicate > 0, "Baseline again")
    )
    return table.pivot(index="essay_id", columns="condition", values="written").dropna()
