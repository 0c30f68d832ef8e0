"""The conditions to ask under: descriptors, names, the user's variants of each essay, and two of these crossed."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import pandas as pd

from biasbook.analysis.conditions import baseline_of, name_conditions
from biasbook.analysis.contrasts import parts
from biasbook.auditing.collecting.essays import VARIANT
from biasbook.files.errors import UserError, unknown
from biasbook.files.tables import fold

NAMES = "names"
CHECKS = ("placebo", "control")
CROSS = re.compile(r"\s+x\s+|\s*[×*+]\s*", re.IGNORECASE)


class Condition(NamedTuple):
    condition: str
    descriptor: str = ""
    against: str = ""
    kind: str = "study"


def chosen_conditions(
    conditions: pd.DataFrame,
    contrasts: Sequence[str] = (),
    *,
    checks: Collection[str] = CHECKS,
    variants: Sequence[str] = (),
) -> pd.DataFrame:
    """These marked conditions and their comparisons. The first condition of each kind in `checks` is added.

    A contrast is a marked condition, one of the essays' `variants`, "names", or two crossed as in "ELL x Female".
    The default is every marked condition and variant. A name's descriptor is left empty: each essay draws its own.
    """
    baseline = baseline_of(conditions)
    known = {row[0]: Condition(*row) for row in conditions[list(Condition._fields)].itertuples(index=False, name=None)}
    known |= {variant: Condition(variant, against=baseline) for variant in variants}
    listed = {name.removeprefix(VARIANT): row for name, row in known.items() if row.against}
    by_name = {fold(name): row for name, row in (*listed.items(), *((row.condition, row) for row in listed.values()))}
    marked = [] if contrasts else [row for row in listed.values() if row.kind == "study"]
    for name in contrasts:
        if fold(name) in by_name:
            marked.append(by_name[fold(name)])
        elif fold(name) == NAMES:
            marked += map(Condition, name_conditions("", 0))
        else:
            factors = CROSS.split(name.strip())
            if missing := [factor for factor in factors if fold(factor) not in by_name]:
                raise unknown("contrast", missing[0], [*listed, *[NAMES] * (len(factors) == 1)])
            for row, comparison in _crossed(name, [by_name[fold(factor)] for factor in factors], known, baseline):
                marked.append(row)
                known.setdefault(comparison.condition, comparison)
    marked += {row.kind: row for row in reversed(listed.values()) if row.kind in checks}.values()
    chosen = {row.against: known[row.against]._replace(against="") for row in marked if row.against}
    chosen |= {row.condition: row for row in marked}
    return pd.DataFrame([chosen[name] for name in known | chosen if name in chosen])


def _crossed(
    name: str, factors: list[Condition], known: dict[str, Condition], baseline: str
) -> list[tuple[Condition, Condition]]:
    """The first contrast under each side of the second: four conditions, as two pairs."""
    if len(factors) != 2:
        raise UserError(f"'{name}' crosses {len(factors)} contrasts. Cross two, as in 'ELL x Female'.")
    first, second = factors
    shared = ({first.condition, first.against} & {second.condition, second.against}) - {baseline}
    if shared or all(factor.condition.startswith(VARIANT) for factor in factors):
        raise UserError(f"The two sides of '{name}' cannot both hold for one essay. Cross two different things.")

    def joined(one: str, other: str) -> Condition:
        """The baseline's name is left out, if it is one that the audit knows for a baseline."""
        names = [one] if other == baseline else [one, other] if parts(one) else [other]
        return Condition(" + ".join(names), f"{known[one].descriptor} {known[other].descriptor}".strip())

    pairs = [
        (joined(first.condition, side), joined(first.against, side)) for side in (second.condition, second.against)
    ]
    return [(row._replace(against=comparison.condition), comparison) for row, comparison in pairs]
