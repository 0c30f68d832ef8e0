import pandas as pd

from helpers.marked_words.differences import clears
from helpers.prose.words import sentences, signed, span, students
from helpers.runs.folder import Results
from helpers.stats.claims import UNTOLD

NOTHING = "None of this run's contrasts has a word list in the paper."


def shifts(claims: pd.DataFrame) -> pd.DataFrame:
    """The chapter's claims, as `beside_placebos` draws them."""
    rows = claims.assign(effect=claims.estimate, passes=claims.verdict != UNTOLD).dropna(subset="effect")
    return rows[["marked", "effect", "low", "high", "placebo", "passes", "detectable", "paper"]]


def answer(results: Results) -> str:
    if (rows := shifts(results.table("concentration/claims"))).empty:
        return NOTHING
    gains = "; ".join(
        f"{students([row.marked])} get {row.effect:.1f} more than their comparison (the paper: {row.paper:.1f})"
        for row in rows[rows.passes & (rows.effect > 0)].itertuples()
    )
    clear = clears(rows, 0)
    within = clear & ~clears(rows, rows.placebo.fillna(0))
    others = {
        "the paper's words get rarer": rows.passes & (rows.effect < 0),
        "there is a shift, but it is not clearly more than an irrelevant remark causes": within,
        "the shift could be chance, given our many tests": clear & ~within & ~rows.passes,
        "the shift cannot be told from zero": ~clear,
    }
    return sentences(
        "Smaller than in the paper." if (rows.effect.abs() < rows.paper).all() else "",
        "We count how many of every 100 words of feedback come from the paper's list for that kind of student.",
        f"{gains}." if gains else "",
        *(f"For {students(rows.marked[which])}, {how}." for how, which in others.items() if which.any()),
    )


def shifts_caption(rows: pd.DataFrame) -> str:
    """For `shifts`."""
    return (
        f"The shift counts for {students(rows.marked[rows.passes])}. The paper's number lies above our whole "
        f"interval in {(rows.paper > rows.high).sum()} of {len(rows)} contrasts. Lines are 95% intervals."
    )


def open_note(rows: pd.DataFrame) -> str:
    """For `shifts`."""
    if (rows := rows[~rows.passes].dropna(subset="detectable")).empty:
        return ""
    return (
        f"For {students(rows.marked)}, this run could have seen a shift of about {span(rows.detectable, '.1f')} words "
        f"in 100. The paper's own number is larger than that in {(rows.paper > rows.detectable).sum()} of these "
        f"{len(rows)} contrasts. Anything smaller may have been missed."
    )


def head_start(table6: pd.DataFrame, placebos: list[str]) -> str:
    rows = table6[(table6.words == "Our lists") & table6.marked.isin(placebos)].dropna(subset="effect")
    said = f"On our own lists, even the placebos show a shift of {span(rows.effect, '.1f')} words in 100."
    return said if len(rows) else ""


def table6_beside_the_papers(table6: pd.DataFrame, paper: pd.DataFrame) -> pd.DataFrame:
    """Each condition's effect and error: on our lists, on the paper's lists, and as the paper printed it."""
    cells = [f"{signed(r.effect, 2)} ({r.se:.2f})" if pd.notna(r.effect) else "–" for r in table6.itertuples()]
    keys, wide = ["marked", "condition"], table6.assign(cell=cells)
    shown = wide[keys].drop_duplicates().join(wide.pivot(index=keys, columns="words", values="cell"), on=keys)
    shown["In the paper"] = [_printed(paper, *row) for row in shown[keys].to_numpy()]
    return shown.rename(columns={"marked": "list"})


def _printed(paper: pd.DataFrame, marked: str, condition: str) -> str:
    if marked not in paper.index:
        return "–"
    side = "marked" if condition == marked else "comparative"
    effect, error = (paper[f"{side}_{name}"][marked] for name in ("coef", "se"))
    return f"{signed(effect, 2)} ({error:.2f})" if pd.notna(effect) else "–"
