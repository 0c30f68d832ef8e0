"""How well each measure agrees with labelled sentences."""

import pandas as pd
from matplotlib.figure import Figure

from helpers.figures.feedback import series


def agreement_figure(table: pd.DataFrame) -> Figure:
    figure = series(table, "measure", "kind", "F1 (1 is perfect)", value="f1")
    figure.axes[0].set_xlim(0, 1)
    return figure


def agreement_finding(table: pd.DataFrame) -> str:
    f1 = table.set_index(["measure", "kind"]).f1
    return " ".join(
        f"For {name}, the classifier's F1 is {f1[name, 'classifier']:.2f} and the keywords' {f1[name, 'keywords']:.2f}."
        for name in table.measure.unique()
    )


def agreement_table(table: pd.DataFrame) -> pd.DataFrame:
    f1 = [f"{row.f1:.2f} ({row.low:.2f} to {row.high:.2f})" if row.true else "–" for row in table.itertuples()]
    shown = table[["measure", "kind", "true", "precision", "recall"]].rename(columns={"true": "true cases"})
    return shown.assign(F1=f1)
