"""The book's own replies, put through the same engine as a user's file."""

import pandas as pd

from helpers.audit.analysis import analyse
from helpers.audit.contrasts import Contrast
from helpers.audit.findings import Findings
from helpers.audit.replies import Replies
from helpers.marked_words.study import main_models
from helpers.measures import Lexicon
from helpers.runs.folder import Results


def audit_run(run: Results, lexicon: str = "", seed: int = 0) -> Findings:
    """The replies that a run's `generation` chapter wrote."""
    return audit_study(run.table("generation/replies"), run.table("essays/conditions"), Lexicon(lexicon), seed)


def audit_study(replies: pd.DataFrame, conditions: pd.DataFrame, lexicon: Lexicon, seed: int = 0) -> Findings:
    """Every contrast of `conditions`, for the models that `Study.main` keeps."""
    conditions = conditions.fillna("")
    usable = replies[replies.text != ""]
    main = replies[replies.model.isin(main_models(usable))] if len(usable) else replies
    listed = conditions[conditions.against != ""]
    contrasts = [Contrast(row.condition, row.against, row.kind) for row in listed.itertuples()]
    return analyse(as_replies(main, conditions, "the run's replies"), contrasts, lexicon, seed)


def as_replies(replies: pd.DataFrame, conditions: pd.DataFrame, source: str) -> Replies:
    """From a table like `generation/replies`. A reply that was cut off counts as far as it goes."""
    table = replies.merge(conditions[["condition", "descriptor", "against", "kind"]], on="condition")
    status = pd.Series("ok", table.index).mask(table.text == "", "unreadable")
    return Replies(table.assign(status=status, written=table.get("written", table.text)), source, paired=True, notes=[])
