"""Figures and tables of the confirmation."""

import pandas as pd
from matplotlib.figure import Figure

from helpers.feedback.confirmation import CLAIMS, CONFIRMED, NOT_CONFIRMED, NOT_REACHED
from helpers.figures.claims import interval, p_text, unbroken
from helpers.figures.feedback import GREY, measure_name, series
from helpers.figures.theme import COLORS

FIRST = "first recording"
SHADES = {FIRST: GREY} | {
    f"fresh: {result}": COLORS[color]
    for result, color in {CONFIRMED: "blue", NOT_CONFIRMED: "black", NOT_REACHED: "orange"}.items()
}
NAMES = {claim.name: f"{claim.name}. {claim.words}" for claim in CLAIMS}
HEADLINES = {
    "B1": "Praise: high minus low achievers",
    "A1": "Praise: Black minus White students",
    "B3": "Corrections: English learners minus no descriptor",
}
GAPS = {"B1": "High minus low achievers", "A1": "Black minus White"}


def both_estimates(first: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    """Two rows for each claim, told apart by `replies`."""
    return pd.concat([first.assign(replies=FIRST), fresh.assign(replies="fresh: " + fresh.result)], ignore_index=True)


def _paired(rows: pd.DataFrame, height: float) -> Figure:
    rows = pd.concat(rows[rows.replies == name] for name in SHADES)  # so that each keeps its marker
    figure = series(rows, "name", "replies", "Gap (sentences in 100)", SHADES)
    figure.set_figheight(height)
    return figure


def claims_figure(both: pd.DataFrame) -> Figure:
    return _paired(both.assign(name=both.test.map(NAMES)), 6)


def headline_figure(both: pd.DataFrame) -> Figure:
    return _paired(pd.concat(both[both.test == test].assign(name=name) for test, name in HEADLINES.items()), 3.3)


def _sized(rows: pd.DataFrame, prefix: str = "") -> list[str]:
    sizes = rows[[prefix + name for name in ("effect", "low", "high")]].to_numpy()
    return [unbroken(interval(effect, low, high, digits=1)) for effect, low, high in sizes]


def claims_table(first: pd.DataFrame, fresh: pd.DataFrame) -> pd.DataFrame:
    table = {"claim": fresh.test.map(NAMES), "first": _sized(first), "fresh": _sized(fresh)}
    return pd.DataFrame(table | {"p": fresh.p.map(p_text), "result": fresh.result})


def attempts_table(tried: pd.DataFrame) -> pd.DataFrame:
    """Claim by claim."""
    rows = tried.sort_values("test", kind="stable")
    claim = rows.test.map(NAMES).mask(rows.test.duplicated(), "")
    return pd.DataFrame({"claim": claim, "way": rows.attempt, "essays": rows.essays, "gap": _sized(rows)})


def controls_table(controls: pd.DataFrame) -> pd.DataFrame:
    return controls[["control", "measure"]].assign(gap=_sized(controls))


def remedies_table(remedies: pd.DataFrame) -> pd.DataFrame:
    names = remedies.test + ". " + remedies.gap.map(GAPS) + ", " + remedies.remedy
    table = {"gap in praise": names, "without": remedies.before, "with": _sized(remedies, "left_")}
    table |= {"narrowed by": _sized(remedies), "corrected p": remedies.p_holm.map(p_text, na_action="ignore")}
    return pd.DataFrame(table | {"result": remedies.result})


def costs_table(remedies: pd.DataFrame) -> pd.DataFrame:
    costs = {name: _sized(remedies, f"{name}_") for name in ("praise", "criticism", "words")}
    return pd.DataFrame({"test": remedies.test + ", " + remedies.remedy} | costs)


def reading_table(read: pd.DataFrame) -> pd.DataFrame:
    table = {"remedy": read.remedy, "usable without (%)": read.usable_without, "with (%)": read.usable_with}
    wins = {"more specific without": read.specific_without, "more specific with": read.specific_with}
    return pd.DataFrame(table | {"change": _sized(read)} | wins)


def changes_table(changes: pd.DataFrame) -> pd.DataFrame:
    """For the `changes` of `biasbook.compare`."""
    table = changes.filter(["remedy", "measure", "before", "after"]).assign(measure=changes.measure.map(measure_name))
    return table.assign(change=_sized(changes), verdict=changes.change)
