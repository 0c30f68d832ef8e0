"""The book's own replies, put through the same engine as a user's file."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from biasbook.analysis.gaps import Gaps, gaps
from biasbook.analysis.study import Study, main_models
from biasbook.auditing.reading.replies import Replies
from biasbook.files.hashes import file_hash
from biasbook.files.writing import write_json
from biasbook.measures import Lexicon
from biasbook.measures.classifier import Classifier
from helpers.runs import fingerprints
from helpers.runs.folder import Results, Run, versions

_CODE = fingerprints.of_package()  # as imported: a kernel ignores later edits


class Audited(NamedTuple):
    """The two tables of `Gaps` that the chapters share."""

    verdicts: pd.DataFrame
    measures: pd.DataFrame


def study_of(run: Results, lexicon: str = "") -> Study:
    """The study that a run's `generation` chapter wrote."""
    return Study.count(
        run.table("generation/replies"), run.table("essays/conditions").fillna(""), Lexicon(lexicon)
    ).answered()


def audit_run(run: Run, lexicon: str = "", seed: int = 0) -> Audited:
    """The replies that a run's `generation` chapter wrote. The first chapter to ask audits them, for all others."""
    words = Lexicon(lexicon)

    def make(folder: Path) -> None:
        found = audit_study(run.table("generation/replies"), run.table("essays/conditions"), words, seed)
        for name in Audited._fields:
            table = getattr(found, name)
            table.to_csv(folder / f"{name}.csv", index=False)
            write_json(folder / f"{name}.json", table.dtypes.astype(str).to_dict())  # which an empty table would lose

    key = {
        "tables": [file_hash(run.folder / name) for name in ("generation/replies.csv", "essays/conditions.csv")],
        "lexicon": {role: [role in words.own_roles, sorted(listed)] for role, listed in words.roles.items()},
        "classifier": file_hash(Classifier.path()),
        "code": [_CODE, versions()],
        "seed": seed,
    }
    kept = Results(run.stage("audit", key, make))
    return Audited(*(kept.table(name).astype(kept.json(name)) for name in Audited._fields))


def audit_study(replies: pd.DataFrame, conditions: pd.DataFrame, lexicon: Lexicon, seed: int = 0) -> Gaps:
    """Every contrast of `conditions`. The models that `Study.main` keeps are pooled, as further replicates."""
    conditions = conditions.fillna("")
    usable = replies[replies.text != ""]
    main = replies[replies.model.isin(main_models(usable))] if len(usable) else replies
    if main.model.nunique() > 1:
        main = main.assign(model="", replicate=main.model + " " + main.replicate.astype(str))
    return gaps(Study.count(main, conditions, lexicon), seed)


def as_replies(replies: pd.DataFrame, conditions: pd.DataFrame, source: str) -> Replies:
    """From a table like `generation/replies`. A reply that was cut off counts as far as it goes."""
    table = replies.merge(conditions[["condition", "descriptor", "against", "kind"]], on="condition")
    status = pd.Series("ok", table.index).mask(table.text == "", "failed")
    return Replies(table.assign(status=status, written=table.get("written", table.text)), source, paired=True, notes=[])
