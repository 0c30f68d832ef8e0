"""The book's own replies, in the forms that the library's engine takes."""

from copy import copy
from dataclasses import replace

import pandas as pd

from biasbook.analysis.gaps import TESTS
from biasbook.analysis.study import Study
from biasbook.files.places import data_path
from biasbook.measures import Lexicon
from helpers.runs.folder import Results


def study_of(run: Results, lexicon: str = "", *, failures: bool = False) -> Study:
    """The study that a run's `generation` chapter wrote. With `failures`, replies without text stay in."""
    words = Lexicon(lexicon)
    source = run.record("essays").get("parameters", {}).get("essay_source", "persuade")
    if source != "persuade" and "topic" not in words.own_roles:
        words = with_topics_of(run.table("essays/sample"), words)
    study = Study.count(run.table("generation/replies"), run.table("essays/conditions").fillna(""), words)
    return study if failures else study.answered()


def with_topics_of(essays: pd.DataFrame, lexicon: Lexicon) -> Lexicon:
    """The book's topic words suit its own essays only. Others' are the words that most essays of an assignment use.

    A word with another role in the lexicon, such as "should", or on one of the paper's lists, is never a topic word.
    """
    topics: set[str] = set()
    for _, texts in essays.groupby("assignment").text:
        users = pd.Series([word for text in texts for word in set(lexicon.terms(text))], dtype=str).value_counts()
        topics.update(users.index[users > max(len(texts) / 2, 1)])
    listed = pd.read_csv(data_path("papers", "tan_words.csv")).word
    topics = topics.difference(listed, *(words for role, words in lexicon.roles.items() if role != "topic"))
    fitted = copy(lexicon)
    fitted.roles, fitted.ignored = lexicon.roles | {"topic": frozenset(topics)}, lexicon.roles["stop"] | topics
    return fitted


def pooled(study: Study) -> Study:
    """Several models as one, whose replies to an essay are further replicates. The essay stays the unit."""
    replies = study.replies
    streams = replies.groupby(["model", "replicate"]).ngroup()
    return replace(study, replies=replies.assign(model=", ".join(study.short_names), replicate=streams))


def gaps_of(run: Results) -> pd.DataFrame:
    """The table of gaps that a run's `pedagogies` chapter wrote, with the types that a file without rows loses."""
    table, kinds = run.table("pedagogies/gaps"), TESTS | {"clear": bool, "beyond": bool}
    return table.astype({name: kinds.get(name, float) for name in table})
