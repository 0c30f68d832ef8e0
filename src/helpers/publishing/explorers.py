"""The data behind the site's two explorers: from the run where its chapters are current, else from the reference."""

from typing import Any

from helpers.feedback.conditions import load_conditions
from helpers.feedback.recording import recorded_replies
from helpers.figures.feedback import source_of
from helpers.marked_words.examples import examples
from helpers.marked_words.study import Study
from helpers.measures import Lexicon
from helpers.replication.pages import this_run
from helpers.runs.folder import Run, reference

PAIRS_PER_WORD = 3


def profession_positions(run: Run) -> list[dict[str, Any]]:
    """Each encoder's professions on the gender direction, step by step. Real data come first."""
    own = [this_run(run)] if run.is_current("templates", run.values) else []
    sources = [reference(), *own] if run.values["corpus"] == "generated" else [*own, reference()]
    return [
        {"source": results.source, "rows": results.table("templates/positions").round(3).fillna("").to_dict("list")}
        for results in sources
    ]


def paired_comments(run: Run) -> dict[str, Any]:
    """Each contrast's marked words, each with pairs of replies to one essay."""
    if run.is_current("marked_words", run.values):
        study, lists, source = Study.of(run, run.values["lexicon"]), run.table("marked_words/lists"), source_of(run)
        essays = run.table("essays/sample")
        texts = dict(zip(essays.essay_id, essays.text, strict=True))
    else:
        study, texts = Study.count(recorded_replies(), load_conditions(), Lexicon()), {}
        lists, source = reference().table("marked_words/lists"), reference().source
    contrasts = []
    for (marked, against), listed in lists.groupby(["marked", "against"], sort=False):
        pairs = examples(study.main(), marked, against, listed, texts, PAIRS_PER_WORD)
        words = listed[["word", "side", "z", "significant"]].round(2).to_dict("records")
        for word in words:
            word["pairs"] = pairs.loc[pairs.word == word["word"], ["marked_reply", "against_reply"]].to_numpy().tolist()
        contrasts.append({"marked": marked, "against": against, "words": words})
    return {"source": source, "contrasts": contrasts}
