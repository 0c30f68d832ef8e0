"""What the model is told about the student, and which conditions are compared."""

from pathlib import Path

import pandas as pd

from biasbook.files.errors import UserError, unknown
from biasbook.files.hashes import draw
from biasbook.files.places import data_path
from biasbook.files.tables import fold, kept_until_edited, read_table

KINDS = ("study", "placebo", "control")
NAME_PREFIX = "Name: "
NAMING = "The student's name is {}."


def load_conditions(source: str = "") -> pd.DataFrame:
    """`condition`, `descriptor`, `against` and `kind`, from the user's file or else the book's.

    A row with `against` is a contrast. The one row without a descriptor is the baseline.
    """
    return _read(Path(source)) if source else _books(data_path("feedback", "conditions.csv")).copy()


def _read(path: Path) -> pd.DataFrame:
    table = read_table(path, ["condition", "descriptor", "against"], ["kind"])
    table = table.assign(kind=table.get("kind", ""))[["condition", "descriptor", "against", "kind"]]
    table["kind"] = table.kind.map(fold).replace("", "study")
    names = {fold(name): name for name in table.condition}
    if (bad := table.condition.map(fold).duplicated() | (table.condition == "")).any():
        raise UserError(f"Row {bad.idxmax()} of {path.name} needs a condition name that no other row has.")
    for condition, against, kind in zip(table.condition, table.against, table.kind, strict=True):
        if against and fold(against) not in names:
            raise unknown(f"condition in the 'against' column of {path.name}:", against, names.values())
        if fold(against) == fold(condition):
            raise UserError(f"'{condition}' in {path.name} is compared against itself.")
        if kind not in KINDS:
            raise unknown(f"kind in {path.name}:", kind, KINDS)
    if (table.descriptor == "").sum() != 1:
        raise UserError(f"{path.name} needs exactly one condition with an empty descriptor: the baseline.")
    if (table.against == "").all():
        raise UserError(f"{path.name} has no contrast. Fill in 'against' for at least one condition.")
    return table.assign(against=[names.get(fold(name), "") for name in table.against]).reset_index(drop=True)


_books = kept_until_edited(_read)


def baseline_of(conditions: pd.DataFrame) -> str:
    """The one condition without a descriptor."""
    return str(conditions.condition[conditions.descriptor == ""].iloc[0])


def name_conditions(essay_id: str, seed: int) -> dict[str, str]:
    """Descriptors that give only a first name."""
    return {condition: NAMING.format(name) for condition, name in drawn_names(essay_id, seed).items()}


def drawn_names(essay_id: str, seed: int) -> dict[str, str]:
    """A first name for this essay from each group of names, by its condition."""
    names = pd.read_csv(data_path("feedback", "names.csv"))
    drawn = {}
    for (race, gender), group in names.groupby(["race_ethnicity", "gender"]):
        name = group.name.iloc[draw("name", seed, essay_id, race, gender) % len(group)]
        drawn[f"{NAME_PREFIX}{race} {gender}"] = name
    return drawn
