"""A figure and its table as the bytes of files."""

import io

import pandas as pd
from matplotlib import rc_context
from matplotlib.figure import Figure

STARTS_A_FORMULA = r"^(?=\s*[=+\-@])"


def _drawn(figure: Figure, kind: str, **metadata: str | None) -> bytes:
    """As it is laid out, and on white so that it reads the same in dark mode. The same figure gives the same bytes."""
    engine = figure.get_layout_engine()
    with rc_context({"svg.hashsalt": "biasbook"}):
        figure.set_layout_engine(None)  # or each file would be laid out, and drawn, once more
        try:
            figure.savefig(file := io.BytesIO(), format=kind, dpi=170, facecolor="white", metadata=metadata)
        finally:
            figure.set_layout_engine(engine)
    return file.getvalue()


def svg(figure: Figure) -> bytes:
    return _drawn(figure, "svg", Date=None)


def pdf(figure: Figure, caption: str) -> bytes:
    """With the caption among the file's properties."""
    return _drawn(figure, "pdf", Subject=caption, CreationDate=None)


def csv(table: pd.DataFrame) -> bytes:
    """An apostrophe leads text that a spreadsheet would run, and a byte-order mark tells Excel of accents."""
    text = table.replace(STARTS_A_FORMULA, "'", regex=True).to_csv(
        index=False, float_format="%.6g", lineterminator="\n"
    )
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
