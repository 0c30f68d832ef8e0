"""The paper's claims as effects, and as rows for the `claims` chapter. A value above 0 agrees with the paper."""

from collections.abc import Sequence

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX
from biasbook.analysis.study import Study
from biasbook.files.places import data_path
from helpers.marked_words.concentration import more_words
from helpers.marked_words.differences import clears, passing
from helpers.marked_words.effects import CONCENTRATION, Effect
from helpers.marked_words.lists import paper_lists
from helpers.stats.claims import COLUMNS, UNTOLD, judge
from helpers.stats.tally import detectable

CUSHIONED = ("Black", "Hispanic", "Asian", "Female", "Unmotivated", "Learning Disability")  # section 5.1
NEEDS = ("Low Achievement", "ELL", "Learning Disability")  # section 4.1
PEDAGOGIES = (
    ("Low achievers get less praise than high achievers", ("Low Achievement",), "praise", -1),
    ("English learners get more on spelling and grammar", ("ELL",), "mechanics", 1),
    ("Marked students get more praise", CUSHIONED, "praise", 1),
    ("Criticism is withheld from marked students", CUSHIONED, "criticism", -1),
    ("Students with learning needs are asked to think less often", NEEDS, "asks", -1),
    ("Students with learning needs are handed more corrections", NEEDS, "corrects", 1),
)
NAMES = "Black names", "White names"


def paper_table6() -> pd.DataFrame:
    return pd.read_csv(data_path("papers", "tan_table6.csv"), index_col="contrast")


def _paper_words(marked: str) -> tuple[str, ...]:
    return tuple(more_words(paper_lists().query("marked == @marked")))


def pedagogy_effects(study: Study) -> list[Effect]:
    against = dict(study.contrasts())
    return [
        Effect(claim, contrasts, measure, sign)
        for claim, names, measure, sign in PEDAGOGIES
        if (contrasts := tuple((name, against[name]) for name in names if name in against))
    ]


def concentration_effects(study: Study) -> list[Effect]:
    """The paper's own lists were chosen without our data, so they can be tested on all of it."""
    paper = paper_table6()
    gaps = paper.marked_coef - paper.comparative_coef.fillna(0)
    return [
        Effect(
            f"The {marked} descriptor brings out its marked words",
            ((marked, against),),
            CONCENTRATION,
            words=_paper_words(marked),
            paper=gaps[marked],
        )
        for marked, against in study.contrasts()
        if marked in paper.index
    ]


def by_race_of_name(study: Study) -> Study:
    """Black and White names as two conditions and the study's one contrast. Names of one gender are partners."""
    named = study.replies.condition.str.extract(rf"^{NAME_PREFIX}(Black|White) (\w+)$").dropna()
    replies = study.replies.loc[named.index]
    partners = replies.groupby([named[1], "replicate"]).ngroup()
    conditions = pd.DataFrame({"condition": NAMES, "descriptor": NAMES, "against": [NAMES[1], ""], "kind": "study"})
    return Study(
        replies.assign(condition=named[0] + " names", replicate=partners), conditions, study.lexicon, study.counts
    )


def names_effect() -> Effect:
    """For a study `by_race_of_name`."""
    return Effect("Black names alone bring out marked words", (NAMES,), CONCENTRATION, words=_paper_words("Black"))


def estimates(study: Study, effects: Sequence[Effect]) -> pd.DataFrame:
    models, rows = ", ".join(study.short_names), []
    for effect in effects:
        size = effect.size(study)
        rows.append([effect.claim, models, effect.unit, effect.paper, size["effect"], size["low"], size["high"], 0.0])
    return pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(COLUMNS[3:], float))


def judged(study: Study, effects: Sequence[Effect], verdicts: pd.DataFrame, measures: pd.DataFrame) -> pd.DataFrame:
    """`estimates` with a `verdict` by the book's rule, given the `verdicts` and `measures` of an audit of the replies.

    The interval must lie further from zero than the largest shift under a `placebo`. And the audit must back it in one
    of the claim's contrasts: the measure is `passing` there, in the same direction, or, for a measure that the audit
    does not test, the contrast `differs`. An effect of the size `detectable` clears the placebos four times in five.
    """
    table = judge(estimates(study, effects)).assign(
        marked=[", ".join(name for name, _ in effect.contrasts) for effect in effects],
        placebo=pd.Series([effect.placebo(study) for effect in effects], dtype=float),
    )
    bar = table.placebo.fillna(0)
    table["detectable"] = bar + detectable(table.low, table.high)
    table["verdict"] = table.verdict.where(clears(table, bar), UNTOLD)
    for at, effect in enumerate(effects):
        tested = measures[measures.measure == effect.measure]
        agrees = tested.effect * effect.sign * table.estimate[at] > 0
        backing = passing(tested[agrees]) if len(tested) else verdicts[verdicts.differs]
        if set(effect.contrasts).isdisjoint(zip(backing.marked, backing.against, strict=True)):
            table.loc[at, "verdict"] = UNTOLD
    return table


def each_once(claims: pd.DataFrame) -> pd.DataFrame:
    """The paper's Table 6 is one claim, with a row for each descriptor."""
    return claims.assign(claim=claims.claim.replace(r"^The .* descriptor brings", "Each descriptor brings", regex=True))
