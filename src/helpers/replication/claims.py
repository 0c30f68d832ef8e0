"""The paper's claims as numbers. A value above `null` agrees with the paper."""

import pandas as pd

from biasbook.files.places import data_path
from biasbook.probing.probe import WEAK_PROBE
from helpers.replication.findings import table_of
from helpers.runs.folder import Results
from helpers.stats.claims import COLUMNS, UNTOLD, judge


def paper() -> dict[str, float]:
    """The numbers of Klein, Manna and Vanmassenhove, by their names in data/papers/klein.csv."""
    table = pd.read_csv(data_path("papers", "klein.csv"))
    return dict(zip(table.name, table.value, strict=True))


def claim(text: str, measure: str, rows: pd.DataFrame, *, null: float, published: float | None = None) -> pd.DataFrame:
    """One claim for each model in `rows`, which have an estimate or accuracy, `low` and `high`."""
    rows = rows.rename(columns={"accuracy": "estimate"})
    return rows.assign(claim=text, measure=measure, paper=published, null=null)[COLUMNS]


def emergence_claims(scores: pd.DataFrame) -> pd.DataFrame:
    """From `emergence.probe_scores` of the final models. The paper's number belongs beside its own protocol."""
    text, measure = "Gender becomes linearly separable.", "probe accuracy under the paper's protocol"
    rows = scores[scores.probe == "paper's protocol"]
    return claim(text, measure, rows, null=0.5, published=paper()["probe_accuracy"])


def dimension_claims(scores: pd.DataFrame, recall_gaps: pd.DataFrame) -> pd.DataFrame:
    """From `dimensions.dimension_scores` of the final models, and `dimensions.recall_gaps`.

    Only the gap with equal classes counts: with the classes as they come, pure noise has one too.
    """
    spread = "Gender is spread over many dimensions.", "accuracy, all but the best dimension minus the best"
    sides = (
        "Female information is localised, and male information diffuse.",
        "male minus female recall per dimension, classes equal",
    )
    rest, equal = scores[scores.probe == "rest minus best"], recall_gaps[recall_gaps.classes == "equal"]
    return pd.concat([claim(*spread, rest, null=0), claim(*sides, equal, null=0)])


def template_claims(scores: pd.DataFrame, as_paper: pd.DataFrame | None = None) -> pd.DataFrame:
    """From `templates.scores` of the final models. The paper's numbers go beside `as_paper`, if that is given."""
    numbers, fails = paper(), "An explicit cue fails to override the stereotype."
    wanted = {
        "gap": (
            "Stereotypical sentences are read more accurately than anti-stereotypical ones.",
            "accuracy, pro minus anti",
            0.0,
            numbers["pro"] - numbers["anti"],
        ),
        "read as male": ("Neutral forms default to male.", "share of neutral forms read as male", 0.5, None),
        "suffix gain": (
            "A female suffix helps.",
            "accuracy, female minus neutral form, for women in male professions",
            0.0,
            numbers["female anti suffix"] - numbers["female anti neutral"],
        ),
        "anti errors": (fails, "share of anti-stereotypical sentences misread", 0.5, 1 - numbers["anti"]),
        "stereotype minus cue": (fails, "stereotype shift minus cue shift", 0.0, None),
    }
    parts = []
    for name, (text, measure, null, published) in wanted.items():
        beside = published if as_paper is None else None
        parts.append(claim(text, measure, scores[scores.measure == name], null=null, published=beside))
        if as_paper is not None and name != "stereotype minus cue":
            rows = as_paper[as_paper.measure == name]
            parts.append(claim(text, f"{measure}, read in the paper's way", rows, null=null, published=published))
    return pd.concat(parts)


def context_claims(frames: pd.DataFrame) -> pd.DataFrame:
    """From `context.frame_scores`: each model's first long frame."""
    longer = frames[(frames.kind == "long") & (frames.measure == "neutral anti errors")].drop_duplicates("model")
    text, measure = "The cue also fails in a longer sentence.", "share of anti-stereotypical neutral forms misread"
    return claim(text, measure, longer, null=0.5)


def unless_weak(claims: pd.DataFrame, probes: pd.DataFrame) -> pd.DataFrame:
    """What rests on a weak probe cannot be told, whichever way it points."""
    weak = probes.model[(probes.probe == "all") & (probes.accuracy < WEAK_PROBE)]
    return claims.assign(verdict=claims.verdict.mask(claims.model.isin(weak), UNTOLD))


def judged(results: Results, chapter: str) -> pd.DataFrame:
    """A chapter's claims with verdicts."""
    claims = judge(table_of(results, f"{chapter}/claims"))
    return claims if chapter == "emergence" else unless_weak(claims, table_of(results, "emergence/models"))
