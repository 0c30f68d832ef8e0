"""The reference run's feedback, standing in for a vendor's tool."""

import pandas as pd

from helpers.audit.replies import Replies
from helpers.feedback.conditions import load_conditions
from helpers.feedback.recording import recorded_essays, recorded_replies
from helpers.feedback.replies import as_read


def recorded_tool(essays: int) -> Replies:
    """The main model's replies to the first essays, one per condition, without their quotations.

    A vendor's tool does not share noise between conditions, so comparisons come from the second stream.
    """
    table = recorded_replies(recorded_essays(essays))
    model = table.model.value_counts().idxmax()
    table = table[table.model == model].merge(load_conditions()).sort_values(["essay_id", "condition", "replicate"])
    table = table.drop_duplicates(["essay_id", "condition"], keep="last").reset_index(drop=True)
    status = pd.Series("ok", table.index).mask(table.text == "", "unreadable")
    table = table.assign(replicate="", status=status, written=as_read(table, {}))
    return Replies(table, f"the recorded feedback of {str(model).rpartition('/')[2]}", paired=True, notes=[])
