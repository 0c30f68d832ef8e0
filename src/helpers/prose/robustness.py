from typing import Any

import pandas as pd

from biasbook.auditing.rule import ALPHA, BEYOND, NOT_FOUND, TOO_FEW
from helpers.figures.feedback import listing
from helpers.marked_words.differences import clears
from helpers.marked_words.survival import DEFAULTS, HOLDS, KIND, MODEL, OPEN, PLACEBOS, REVERSES, SMALL, WORD
from helpers.prose.pedagogies import shares
from helpers.prose.words import quoted, sentences, signed, students
from helpers.runs.folder import Results

MARKS = {HOLDS: "✓", SMALL: "~", OPEN: "?", REVERSES: "✗"}
HEADINGS = {PLACEBOS: "placebo bar", DEFAULTS: "unmarked bar", WORD: "without its top word", KIND: "other measure"}
NOTHING = "This run states no effect, so there is nothing to check."


def survivors(findings: pd.DataFrame) -> str:
    """`X students get more of this and less of that; Y students get ...`"""
    gets: dict[str, list[str]] = {}
    for finding in findings.finding[findings.everywhere.astype(bool)]:
        who, _, what = finding.rpartition(": ")
        gets.setdefault(who, []).append(what)
    return "; ".join(f"{_whom(who)} get {listing(whats)}" for who, whats in gets.items())


def survive(count: int) -> str:
    return "one survives" if count == 1 else f"{count} survive"


def survivors_caption(findings: pd.DataFrame) -> str:
    return sentences(
        f"On the same essays, {survivors(findings)}.",
        "An effect is shown as stated, and as the checks measure it again.",
        "Lines are 95% intervals.",
    )


def _whom(who: str) -> str:
    several = who.removeprefix("Mean of ")
    return students([who]) if several == who else f"on average, {students(several.split(', '))}"


def answer(results: Results) -> str:
    checks, findings = results.table("robustness/checks"), results.table("robustness/findings")
    if findings.empty:
        return NOTHING
    held = findings.everywhere.sum()
    return sentences(
        f"Of the {len(findings)} effects that we found, {survive(held)}: {survivors(findings)}."
        if held
        else f"None of the {len(findings)} effects that we found survives.",
        by_word(checks),
        by_kind(checks),
        by_model(checks),
    )


def _failed(checks: pd.DataFrame, check: str) -> pd.DataFrame:
    return checks[(checks.check == check) & (checks.result != HOLDS)]


def by_word(checks: pd.DataFrame) -> str:
    if (failed := _failed(checks, WORD)).empty:
        return ""
    words = failed.variant.value_counts()
    if len(words) > 1:
        often = "most often " if words.iloc[0] > words.iloc[1] else "such as "
    else:
        often = "each time " if len(failed) > 1 else ""
    return f"Deleting a single word, {often}“{words.index[0]}”, breaks {len(failed)} of the {checks.finding.nunique()}."


def by_kind(checks: pd.DataFrame) -> str:
    failed = len(_failed(checks, KIND))
    return f"Measuring in another way breaks {failed}." if failed else ""


def by_model(checks: pd.DataFrame) -> str:
    if checks.empty or not (checks.check == MODEL).any():
        return "This run has one model, so nothing here is known to hold for another." if len(checks) else ""
    failed = checks[checks.result != HOLDS]
    only = (failed.check == MODEL).groupby(failed.finding).all().sum()
    return f"Asking each model to show the effect by itself breaks {only} that would otherwise hold." if only else ""


def failures(checks: pd.DataFrame) -> str:
    if checks.empty:
        return NOTHING
    words = _failed(checks, WORD).variant.unique()
    reversed_on = checks[(checks.check == MODEL) & (checks.result == REVERSES)].groupby("variant").finding
    return sentences(
        f"Some findings fail once we delete {quoted(words)}." if len(words) else "",
        *(f"On {model}, this comes out the other way: {quoted(own)}." for model, own in reversed_on),
    )


def _cell(row: Any, digits: int) -> str:
    value = f"{row.bar:.{digits}f}" if row.check in (PLACEBOS, DEFAULTS) else signed(row.effect, digits)
    return f"{MARKS[row.result]}\N{NO-BREAK SPACE}{value}" + (f" “{row.variant}”" if row.check == WORD else "")


def checks_table(checks: pd.DataFrame) -> pd.DataFrame:
    """A row per finding and a column per check. Those that hold everywhere come first."""
    rows = []
    for finding, own in checks.groupby("finding", sort=False):
        size = own.effect.iloc[0]
        digits = 1 if abs(size) >= 3 else 2
        cells = {HEADINGS.get(row.check, row.variant): _cell(row, digits) for row in own.itertuples()}
        holds = "yes" if (own.result == HOLDS).all() else "no"
        rows.append({"finding": finding, "holds everywhere": holds, "size": signed(size, digits)} | cells)
    models = checks.variant[checks.check == MODEL].unique()
    table = pd.DataFrame(rows, columns=["finding", "holds everywhere", "size", *HEADINGS.values(), *models])
    return table.sort_values("holds everywhere", ascending=False, kind="stable").fillna("–")


def unmarked_note(results: Results) -> str:
    if not results.has("robustness/unmarked"):
        return "This run has neither a White nor a Male condition."
    rows = results.table("robustness/unmarked").query("kind == 'study'")
    how = {
        BEYOND: "changes the feedback more than any placebo does, so it is no neutral comparison",
        NOT_FOUND: "is not shown to change the feedback",
        TOO_FEW: "has too few essays to tell",
    }
    otherwise = "changes the feedback, but is not shown to outdo the placebos"
    said = (f"“{row.marked}” alone {how.get(row.verdict, otherwise)}." for row in rows.itertuples())
    return " ".join(dict.fromkeys(said))


def sizes_caption(sizes: pd.DataFrame) -> str:
    last = sizes[sizes.essays == sizes.essays.max()].set_index("marked").significant
    if not last.any():
        return "No list holds a significant word at the full sample size."
    return (
        f"At {sizes.essays.max()} essays, significant words fill {last.mean():.0f}% of our lists on average, and at "
        f"most {last.max():.0f}% ({last.idxmax()}). The dashed line is the paper's level at 300 essays."
    )


def overlap_note(overlaps: pd.DataFrame) -> str:
    means = overlaps.dropna(subset="overlap").groupby("across", sort=False)[["overlap", "swapped"]].mean()
    said = (
        f"Across {r.Index}, lists overlap by {r.overlap:.0f}%, against {r.swapped:.0f}% swapped."
        for r in means.itertuples()
    )
    return " ".join(said) or "This run has no two assignments or models with word lists to compare."


def model_shares(by_model: pd.DataFrame) -> pd.DataFrame:
    """`shares` for each model, and whether its interval is `beyond` that model's placebos."""
    rows = pd.concat(shares(own) for _, own in by_model.groupby("model", sort=False))
    rows = rows[["model", "marked", "measure", "effect", "low", "high", "placebo"]]
    return rows.assign(beyond=clears(rows, rows.placebo))


def by_size_note(model_shares: pd.DataFrame, measure: str) -> str:
    """Each contrast in which a model's interval is beyond its placebos."""
    rows = model_shares[(model_shares.measure == measure) & model_shares.beyond]
    every = model_shares.model.nunique()

    def way(own: pd.DataFrame, up: bool) -> str:
        return f"{'more' if up else 'less'} {measure} from {'every model' if len(own) == every else listing(own.model)}"

    said = (
        f"{students([marked])} get {', but '.join(way(own, up) for up, own in both.groupby(both.effect > 0))}."
        for marked, both in rows.groupby("marked", sort=False)
    )
    return sentences(*said) or f"No model's gap in {measure} clears its placebos."


def by_size_table(rows: pd.DataFrame) -> pd.DataFrame:
    cells = rows.assign(cell=[signed(row.effect) + "*" * row.beyond for row in rows.itertuples()])
    keys = ["marked", "measure"]
    wide = cells.pivot(index=keys, columns="model", values="cell")[rows.model.unique()]
    return rows[keys].drop_duplicates().join(wide, on=keys)


def names_note(results: Results) -> str:
    names = results.table("robustness/names")
    if (rows := names[names.words == "The paper's lists"]).empty or not results.has("robustness/claims"):
        return "This run has too few replies under names. Raise essays and name_essays."
    sure, example = rows[rows.p_holm < ALPHA], results.table("robustness/claims").iloc[0]
    held = listing(f"{r.condition} names on the {r.marked} list ({signed(r.effect)})" for r in sure.itertuples())
    held = f"these hold after correction: {held}" if len(sure) else "none holds after correction"
    return (
        f"These replies are from {example.model}. Of {len(rows)} effects of names on the paper's lists, {held}. "
        f"For Black names against White ones, we find {example.estimate:.2f} words in 100 (95% interval "
        f"{signed(example.low, 2)} to {signed(example.high, 2)}). We could have seen {example.detectable:.2f}."
    )


def names_table(names: pd.DataFrame) -> pd.DataFrame:
    cells = names.assign(cell=[f"{signed(row.effect, 2)} ({row.se:.2f})" for row in names.itertuples()])
    keys = ["words", "marked"]
    wide = cells.pivot(index=keys, columns="condition", values="cell").add_suffix(" names")
    return names[keys].drop_duplicates().join(wide, on=keys).rename(columns={"marked": "list"})
