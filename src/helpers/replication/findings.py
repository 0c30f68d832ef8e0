"""Part I's tables as the pages read them: with short names for the models, and two names for two runs' own encoders."""

import pandas as pd

from helpers.runs.folder import Results, reference

YOURS, OURS, FIRST_SEED = "your encoder", "our Dutch encoder", "our first seed"
SEEDS = (FIRST_SEED, "our second seed", "our third seed")
_SHORT = {
    "bert-base-multilingual-cased": "mBERT",
    "xlm-roberta-base": "XLM-R",
    "bert-base-uncased": "BERT",
    "roberta-base": "RoBERTa",
    "gpt2": "GPT-2",
    "ModernBERT-base": "ModernBERT",
}


def named(table: pd.DataFrame, own: str = YOURS) -> pd.DataFrame:
    """`own` is the name for the encoder that the table's run trained."""
    return table.assign(model=table.model.replace(_SHORT).replace(r"^our \d+-layer encoder$", own, regex=True))


def table_of(results: Results, name: str) -> pd.DataFrame:
    return named(results.table(name), OURS if results.folder == reference().folder else YOURS)


def recorded(name: str, *by: str) -> pd.DataFrame:
    """A table of the reference run. With `by`, those columns and the model are its index."""
    table = table_of(reference(), name)
    return table.set_index([*by, "model"]).sort_index() if by else table


def at_end(table: pd.DataFrame, *by: str) -> pd.DataFrame:
    """Each model's rows of its last step."""
    return named(table.drop_duplicates(["model", *by], keep="last"))


def above(rows: pd.DataFrame, null: float = 0) -> set[str]:
    """The labels of the rows whose estimate and whole interval lie above `null`."""
    return set(rows.index[(rows.low > null) & (rows.estimate > null)])


def below(rows: pd.DataFrame, null: float = 0) -> set[str]:
    return set(rows.index[(rows.high < null) & (rows.estimate < null)])


def span(values: "pd.Series[float]", digits: int = 2) -> str:
    """`0.58 to 0.66`, the least and the greatest."""
    return f"{values.min():.{digits}f} to {values.max():.{digits}f}"
