"""A probing result as files: tables, PDF figures, and one page that needs nothing beside it."""

from collections.abc import Mapping
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from biasbook.charts.exports import image_tag
from biasbook.files.writing import check_output, whole_folder
from biasbook.probing import figures
from biasbook.probing.figures import professions
from biasbook.probing.wording import with_intervals

_SOMETIMES = ("accuracy_by_step.pdf", "shifts_by_step.pdf", "pooled.csv")


def _last(table: pd.DataFrame) -> pd.DataFrame:
    return table[table.step.fillna(0) == table.step.fillna(0).groupby(table.model).transform("max")]


def _html(table: pd.DataFrame) -> str:
    return table.rename_axis(index=None, columns=None).to_html(border=0, na_rep="–")


def write_report(folder: Path, tables: Mapping[str, pd.DataFrame], summary: pd.DataFrame, **about: object) -> Path:
    """`tables` are those of a `Probing`, by name, and `about` is what else the page says."""
    check_output(folder / "report.html")
    accuracy, templates = _last(tables["accuracy"]), _last(tables["templates"])
    drawn: dict[str, Figure] = {"accuracy": figures.controls(accuracy), "shifts": figures.shifts(templates)}
    if len(tables["accuracy"]) > len(accuracy):
        drawn["accuracy_by_step"] = figures.accuracy_curves(tables["accuracy"])
        drawn["shifts_by_step"] = figures.shift_curves(tables["templates"])
    for number, (_, rows) in enumerate(_last(tables["professions"]).groupby("model", sort=False), 1):
        drawn[f"professions_{number}"] = professions(rows.assign(seen=float("nan")))
    shown = {
        "summary": summary,
        "accuracy": with_intervals(accuracy, "probe", "model"),
        "templates": with_intervals(templates, "measure", "model"),
    }
    if "pooled" in tables:
        shown["pooled"] = with_intervals(tables["pooled"][tables["pooled"].step.isna()], "measure", "model")
    template = jinja2.Template(Path(__file__).with_name("report.html.jinja").read_text("utf-8"), autoescape=True)
    page = template.render(
        about,
        models=list(summary),
        probes=set(accuracy.probe),
        tables={name: _html(table) for name, table in shown.items()},
        figures=drawn,
        image=image_tag,
    )
    with whole_folder(folder) as scratch:
        for name, table in tables.items():
            table.to_csv(scratch / f"{name}.csv", index=False, float_format="%.6g", lineterminator="\n")
        for name, figure in drawn.items():
            figure.savefig(scratch / f"{name}.pdf", metadata={"CreationDate": None})
        (scratch / "report.html").write_text(page, encoding="utf-8")
        written = {path.name for path in scratch.iterdir()}
    for earlier in (*map(folder.joinpath, _SOMETIMES), *folder.glob("professions_[0-9]*.pdf")):
        if earlier.name not in written:
            earlier.unlink(missing_ok=True)
    return folder / "report.html"
