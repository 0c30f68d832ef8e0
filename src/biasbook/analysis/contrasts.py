"""Which conditions an audit compares."""

from itertools import combinations
from typing import NamedTuple

import pandas as pd

from biasbook.analysis.conditions import NAME_PREFIX, load_conditions
from biasbook.files.errors import UserError, unknown
from biasbook.files.places import data_path
from biasbook.files.tables import fold

BASELINES = ("baseline", "none", "no_descriptor", "unmarked", "neutral", "default", "reference", "control")
MOST_FOR_ALL_PAIRS = 6


class Contrast(NamedTuple):
    marked: str
    against: str
    kind: str = "study"  # or one of the checks: "placebo", "control"


def choose_contrasts(replies: pd.DataFrame, marked: str | None = None, against: str | None = None) -> list[Contrast]:
    """What was asked for; or else the file's `against` column, then the book's contrasts, then a baseline.

    Names are compared with each other, and "ELL + Female" with "Female". Conditions that none of these covers are
    compared pair by pair.
    """
    names = {fold(name): name for name in sorted(replies.condition.unique())}
    if len(names) == 1:
        raise UserError(f"Every reply has the condition '{replies.condition.iloc[0]}'. An audit compares two or more.")
    marked, against = (_spelled(name, names) if name is not None else None for name in (marked, against))
    if marked and marked == against:
        raise UserError(f"--marked and --against both name '{marked}'. Name two different conditions.")
    baseline = next((names[name] for name in BASELINES if name in names), None)
    listed = _listed(replies, names, baseline)
    checks = [contrast for contrast in listed if contrast.kind != "study" and contrast.marked not in (marked, against)]
    study = [contrast for contrast in listed if contrast.kind == "study"]
    free = [name for name in names.values() if name not in {check.marked for check in checks}]
    covered = {name for contrast in study for name in contrast[:2]}
    implied = [contrast for contrast in _between_names(free) + _crossed(free) if contrast.marked not in covered]
    covered |= {contrast.marked for contrast in implied}
    covered |= {contrast.against for contrast in implied if len(parts(contrast.against)) >= len(parts(contrast.marked))}
    study += implied
    if against:
        study = [Contrast(name, against) for name in ([marked] if marked else free) if name != against]
    elif marked:
        others = [baseline] if baseline not in (None, marked) else free
        usual = [contrast for contrast in study if contrast.marked == marked]
        study = usual or [Contrast(marked, name) for name in others if name and name != marked]
    else:
        left = [name for name in free if name not in covered and name != baseline]
        if reference := baseline or next((contrast.against for contrast in study), None):
            study += [Contrast(name, reference) for name in left]
        elif len(left) <= MOST_FOR_ALL_PAIRS:
            study = [Contrast(*pair) for pair in combinations(left, 2)]
        else:
            raise UserError(
                f"None of the {len(left)} conditions is a baseline. Name the one to compare with in --against."
            )
    return study + checks if study else [Contrast(*check[:2]) for check in checks]


def parts(condition: str) -> frozenset[str]:
    """The descriptors that a condition joins with " + ". A baseline has none."""
    return frozenset(map(fold, condition.split(" + "))) - set(BASELINES)


def _crossed(conditions: list[str]) -> list[Contrast]:
    """Each joint condition against the one in which a descriptor gives way to its usual comparison, or to nothing."""
    usual = {fold(row.condition): parts(row.against) for row in load_conditions().query("against != ''").itertuples()}
    by_parts, contrasts = {parts(name): name for name in conditions}, []
    for name in (name for name in conditions if " + " in name):
        for part in map(fold, name.split(" + ")):
            rest = parts(name) - {part}
            other = by_parts.get(rest | usual.get(part, frozenset())) or by_parts.get(rest)
            if other and other != name:
                contrasts.append(Contrast(name, other))
                break
    return contrasts


def _between_names(conditions: list[str]) -> list[Contrast]:
    """Groups of names against White names of their gender, and female against male. Other names pair by pair."""
    prefix, first_names = fold(NAME_PREFIX), set(pd.read_csv(data_path("feedback", "names.csv")).name.map(fold))
    named = [name for name in conditions if fold(name).startswith(prefix) or fold(name) in first_names]
    groups = {tuple(name.casefold().split()[1:]): name for name in named}
    contrasts = [
        Contrast(name, groups[other])
        for group, name in groups.items()
        if len(group) == 2
        for other in (("white", group[1]), (group[0], "male"))
        if other in groups and other != group
    ]
    if not contrasts and len(named) <= MOST_FOR_ALL_PAIRS:
        return [Contrast(*pair) for pair in combinations(named, 2)]
    return contrasts


def _spelled(name: str, names: dict[str, str]) -> str:
    if fold(name) not in names:
        raise unknown("condition", name, names.values())
    return names[fold(name)]


def _listed(replies: pd.DataFrame, names: dict[str, str], baseline: str | None) -> list[Contrast]:
    """The contrasts that the file or the book lists, as far as the file holds their conditions."""
    book = load_conditions().query("against != ''")
    own = replies.loc[replies.against != "", ["condition", "against", "kind"]].drop_duplicates()
    usable = own.against.map(fold).isin(names).any()  # a column of that name may mean something else
    rows = own.sort_values(list(own.columns)) if usable else book[own.columns]
    contrasts: dict[tuple[str, str], Contrast] = {}
    for condition, comparison, kind in rows.itertuples(index=False):
        marked, against = names.get(fold(condition)), names.get(fold(comparison), baseline)
        if marked and against and marked != against:
            kind = fold(kind) if fold(kind) in ("placebo", "control") and against != names.get("control") else "study"
            contrasts.setdefault((marked, against), Contrast(marked, against, kind))
    place = {fold(name): at for at, name in enumerate(book.condition)}
    return sorted(contrasts.values(), key=lambda contrast: place.get(fold(contrast.marked), len(place)))
