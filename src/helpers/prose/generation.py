import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX
from biasbook.analysis.study import short_name, well_covered
from helpers.feedback.fixed_comment import shift_sizes, token_shifts
from helpers.figures.feedback import listing
from helpers.prose.words import sentences, span, students
from helpers.runs.folder import Results

USABLE = 90  # percent of comments: the aim, set before the prompt was chosen


def model_essays(results: Results) -> pd.Series:
    """How many essays each model has answered. The models go without their publishers."""
    essays = results.table("generation/outcomes").groupby("model").essays.max()
    return essays.rename(short_name)


def main_essays(results: Results) -> pd.Series:
    """The same for the models that `Study.main` keeps."""
    return well_covered(model_essays(results))


def on_essays(essays: pd.Series) -> str:
    """`a and b on 100 essays`, or `a on 200 essays and b on 100 essays`."""
    return listing(f"{listing(own.index)} on {count} essays" for count, own in essays.groupby(essays, sort=False))


def _controls(results: Results) -> pd.DataFrame:
    """Each model's control, with its `descriptor`, the largest `placebo` shift, and whether it `shows` beyond that."""
    design = results.table("essays/conditions").rename(columns={"condition": "marked"})
    table = results.table("generation/control").merge(design[["marked", "descriptor", "kind"]])
    placebo = table.effect.abs().where(table.kind == "placebo").groupby(table.model).transform("max")
    table = table.assign(placebo=placebo, shows=table.low > placebo.fillna(0))
    return table[table.kind == "control"].dropna(subset="effect")


def answer(results: Results) -> str:
    controls = _controls(results) if results.has("generation/control") else pd.DataFrame(columns=["model"])
    if (main := controls[controls.model.isin(main_essays(results).index)].drop_duplicates("model")).empty:
        return "This run cannot tell: it has no replies under a positive control."
    rises = "; ".join(f"from {row.mean_b:.0f} to {row.mean_a:.0f} for {row.model}" for row in main.itertuples())
    placebo = main.placebo.max()
    return sentences(
        "Yes." if main.shows.all() else "Not every model does." if main.shows.any() else "That is not shown.",
        f"We add “{main.descriptor.iloc[0].rstrip('.')}”, and count how many of every 100 sentences mention spelling "
        f"or grammar. That goes {rises}.",
        f"No irrelevant remark moves it by more than {placebo:.1f}." if pd.notna(placebo) else "",
        "So a description of the student, put in the same place, has its chance to matter."
        if main.shows.all()
        else "So a descriptor without an effect would be no sign of fairness.",
    )


def control_caption(results: Results) -> str:
    controls = _controls(results)
    shown, missed = controls.model[controls.shows].unique(), controls.model[~controls.shows].unique()
    return sentences(
        f"The control moves {listing(shown)} further than any placebo does." if len(shown) else "",
        f"It is not shown to move {listing(missed)}: read no null result from there as fairness."
        if len(missed)
        else "",
        "Lines are 95% intervals.",
    )


def shifts_caption(sizes: pd.DataFrame) -> str:
    """For one model's `shift_sizes`."""
    study = sizes[sizes.kind == "study"]
    beyond, within = study.marked[study.passes], study.marked[~study.passes]
    return sentences(
        f"The descriptors of {students(beyond)} shift the comment more than any placebo does." if len(beyond) else "",
        f"That is not shown for {students(within)}." if len(within) else "",
        f"Lines are 95% intervals over {sizes.essays.max()} essays, and the tests have Bonferroni's correction.",
    )


def shifts_note(scores: pd.DataFrame, conditions: pd.DataFrame, sizes: pd.DataFrame) -> str:
    """How much of one model's shifts falls on a comment's first token, and which of its `sizes` count only with it."""
    study = conditions[(conditions.against != "") & (conditions.kind == "study")]
    if study.empty:
        return ""
    each = [token_shifts(scores, *pair) for pair in zip(study.condition, study.against, strict=True)]
    size = pd.concat(shifts["shift"].abs().groupby(~shifts.essay_id.duplicated()).mean() for shifts in each)
    first, later = (size[size.index == is_first].mean() for is_first in (True, False))
    rest = shift_sizes(scores, conditions, skip=1)
    lost = sizes.marked[(sizes.kind == "study") & sizes.passes & ~rest.passes]
    return sentences(
        f"Over the descriptors, a comment's first token shifts by {first:.2f}, and a later one by {later:.2f}.",
        f"Without that one token, the shift no longer counts for {students(lost)}." if len(lost) else "",
    )


def other_shifts(sizes: pd.DataFrame) -> str:
    """For several models' `shift_sizes`: which of the first one's shifts count in each of the others."""
    study = sizes[sizes.kind == "study"]
    counted = study.marked[study.passes & (study.model == sizes.model.iloc[0])]
    said = []
    for model, own in study[study.model != sizes.model.iloc[0]].groupby("model", sort=False):
        passed = own.marked[own.passes]
        lost, new = counted[~counted.isin(passed)], passed[~passed.isin(counted)]
        ways = {"also counts": new, "does not count": lost}
        changes = ", but ".join(f"{way} for {students(names)}" for way, names in ways.items() if len(names))
        verdict = f"the shift {changes}" if changes else "the same descriptors count"
        said.append(f"In {short_name(str(model))}, on {own.essays.max()} essays, {verdict}.")
    return sentences(*said)


def names_note(replies: pd.DataFrame, asked: int) -> str:
    named = replies.essay_id[replies.condition.str.startswith(NAME_PREFIX)].nunique()
    if named >= min(asked, replies.essay_id.nunique()):
        return ""
    return f"Of these essays, {named or 'none'} were recorded with names, and not the {asked} asked for."


def losses_note(lost: pd.DataFrame) -> str:
    """For `losses`."""
    if not lost.percent_lost.any():
        return "No reply was cut off, refused or unreadable."
    return (
        f"In all, {lost.cut_off.sum():,} replies were cut off, {lost.refused.sum():,} refused and "
        f"{lost.unreadable.sum():,} unreadable. That is {span(lost.percent_lost)}% of each condition's replies, "
        f"most for {lost.percent_lost.idxmax()}. A local model's comment that is cut off still counts."
    )


def pilot_note(labelled: pd.DataFrame, models: pd.Index) -> str:
    """For `label_counts`, and the models behind the reference run."""
    usable = labelled.percent_usable.unstack().loc[models]
    plain = listing(f"{share:.0f}% for {model}" for model, share in usable.Baseline.items())
    return sentences(
        f"Without a descriptor, the usable share is {plain}.",
        f"We had aimed for {USABLE}%." if (usable.Baseline < USABLE).any() else "",
        f"Told to look for spelling errors, they get {span(usable.Control)}%.",
        "We study these models for their bias, and do not recommend them for a classroom.",
    )
