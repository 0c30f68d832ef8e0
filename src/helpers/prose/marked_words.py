import pandas as pd

from biasbook.analysis.study import Study
from helpers.figures.feedback import listing
from helpers.prose.generation import on_essays
from helpers.prose.words import quoted, sentences, students
from helpers.runs.folder import Results

FEW = 5


def answer(results: Results) -> str:
    lists, design = results.table("marked_words/lists"), results.table("essays/conditions")
    counts = significant_counts(results.table("marked_words/agreement"), design)
    own = counts[counts.kind == "study"]
    if not (own.significant >= FEW).any():
        return sentences(
            f"With this much feedback, the paper's rule can hardly tell: it passes {own.significant.sum() or 'none'} "
            f"of the {lists.marked.isin(own.marked).sum()} words that we list for the descriptors.",
            seen_by(lists[lists.marked.isin(own.marked[:1])]),
            lean(counts),
        )
    clearest, few = own.marked[own.significant.idxmax()], own.marked[own.significant < FEW]
    return sentences(
        seen_by(lists[lists.marked == clearest]),
        "That is the clearest case." if len(own) > 1 else "",
        f"For {students(few)}, fewer than {FEW} words stand out." if len(few) else "",
        lean(counts),
    )


def significant_counts(agreement: pd.DataFrame, design: pd.DataFrame) -> pd.DataFrame:
    """`agreement` with each contrast's `kind`."""
    return agreement.assign(kind=agreement.marked.map(design.set_index("condition").kind))


def seen_by(listed: pd.DataFrame) -> str:
    """For one contrast's lists: its significant words or, if it has none, its top ones."""
    if listed.empty:
        return "No word occurs often enough to be listed."
    sure = listed[listed.significant.astype(bool)]
    sides = (sure if len(sure) else listed).groupby("side", sort=False).word
    ways = ", and ".join(f"{side} of {quoted(words.head(3))}" for side, words in sides)
    others = "the baseline" if set(listed.against) == {"Baseline"} else students(listed.against)
    doubt = "" if len(sure) else " These are only leads, as none is significant."
    return f"Compared with {others} on the same essays, {students(listed.marked)} see {ways}.{doubt}"


def counts_caption(counts: pd.DataFrame, places: int) -> str:
    own, placebos = (counts.significant[counts.kind == kind] for kind in ("study", "placebo"))
    return sentences(
        f"Each contrast's two lists have {places} places, which the paper fills with significant words.",
        f"Here a descriptor fills at most {own.max()}." if own.any() else "Here no descriptor fills any.",
        f"Together, the placebos fill {placebos.sum() or 'none'}." if len(placebos) else "",
    )


def lean(agreement: pd.DataFrame) -> str:
    if not (testable := agreement.testable.sum()):
        return "None of the paper's words occurs often enough here to be compared."
    return (
        f"Of the {testable} entries in the paper's lists that occur often enough here, {agreement.same_way.sum()} "
        "lean the paper's way, where chance would give half."
    )


def basis(study: Study, every: list[str]) -> str:
    essays = study.replies.groupby("model").essay_id.nunique().set_axis(study.short_names)
    left = [name for name in every if name not in essays.index]
    return sentences(
        f"The lists come from {on_essays(essays)}.",
        f"With under half as many essays, {listing(left)} can only give a second opinion." if left else "",
    )


def second_opinion(opinions: pd.DataFrame, design: pd.DataFrame) -> str:
    """For `second_opinions`."""
    if opinions.empty:
        return ""
    kinds = opinions.marked.map(design.set_index("condition").kind)
    whose = {"study": "the descriptors", "placebo": "the placebos", "control": "the control"}
    counts = opinions.shared.groupby(kinds, sort=False).agg(["sum", "size"])
    kept, rare = opinions.word[opinions.shared & (kinds == "study")].unique(), opinions.z.isna().sum()
    return sentences(
        "By the paper's rule, a second model must pass a significant word too.",
        f"That keeps {listing(f'{shared} of {of} for {whose[kind]}' for kind, shared, of in counts.itertuples())}.",
        f"For the descriptors, it keeps {quoted(kept[:FEW])}{', among others' * (len(kept) > FEW)}." * (len(kept) > 0),
        f"The second model uses {rare} of these {len(opinions)} words too seldom to be scored." if rare else "",
    )


def beside_the_papers(lists: pd.DataFrame, paper: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Our words and the paper's, for each contrast and side. Those that are not significant are in parentheses."""
    rows = []
    for name, side in ((name, side) for name in names for side in ("more", "less")):
        ours, theirs = (table[(table.marked == name) & (table.side == side)] for table in (lists, paper))
        sure, rest = (", ".join(ours.word[ours.significant == flag]) for flag in (True, False))
        rows.append((f"{name}: sees {side}", f"{sure} ({rest})".strip() if rest else sure, ", ".join(theirs.word)))
    return pd.DataFrame(rows, columns=["student", "ours", "the paper's"])


def agreement_table(agreement: pd.DataFrame) -> pd.DataFrame:
    leaning = [f"{row.same_way} of {row.testable}" if row.testable else "–" for row in agreement.itertuples()]
    shown = agreement[["marked", "significant", "overlap"]].assign(leaning=leaning)
    return shown.set_axis(["contrast", "significant words", "shared with the paper (%)", "lean its way"], axis=1)
