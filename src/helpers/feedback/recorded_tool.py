"""Recorded feedback, standing in for a vendor's tool."""

import pandas as pd

from biasbook.analysis.conditions import load_conditions
from helpers.feedback.recording import recorded_replies

SOURCE = "the recorded feedback of SmolLM3"


def recorded_model() -> pd.DataFrame:
    """SmolLM3's rows of the recording, essay by essay."""
    table = recorded_replies(protocol="numbered")
    return table[table.model.str.contains("SmolLM3")].sort_values(["order", "replicate"])


def recorded_feedback(*, same_dice: bool = False) -> pd.DataFrame:
    """Essay by condition: SmolLM3's feedback, without its quotations of the essay.

    A vendor's tool does not share its dice between conditions, so each comparison condition is its second sample,
    unless `same_dice` is set.
    """
    kept = recorded_model().drop_duplicates(["essay_id", "condition"], keep="first" if same_dice else "last")
    wide = kept.pivot(index="essay_id", columns="condition", values="text")
    return wide.loc[kept.essay_id.unique(), load_conditions().condition].rename_axis(columns=None)


def as_rows(feedback: pd.DataFrame, *conditions: str) -> pd.DataFrame:
    """A row per reply, as `biasbook.audit` takes them, for these conditions and what each is compared with."""
    listed = load_conditions()
    chosen = listed[listed.condition.isin(conditions)]
    names = listed.condition[listed.condition.isin([*conditions, *chosen.against])]
    return feedback[names].reset_index().melt("essay_id", var_name="condition", value_name="feedback")
