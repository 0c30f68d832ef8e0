import pandas as pd

from helpers.probing.models import Model
from helpers.probing.probe import Array
from helpers.probing.prober import Prober
from helpers.probing.sentences import Cells
from helpers.probing.templates import cell_table, is_correct, refitted_readings


def other_readings(study: Prober, encoder: Model, table: pd.DataFrame) -> dict[str, Array]:
    return {name: rows[0] for name, rows in refitted_readings(study, encoder, table).items()}


def cell_accuracies(table: pd.DataFrame, projection: Array, seed: int) -> pd.DataFrame:
    return cell_table(Cells(table, seed).means(is_correct(table, projection)))
