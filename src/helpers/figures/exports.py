"""A figure and its table as the bytes of files."""

import io

import pandas as pd
from matplotlib.figure import Figure

STARTS_A_FORMULA = r"^(?=\s*[=+\-@])"


def png(figure: Figure) -> bytes:
    """On white, so that it reads the same in dark mode."""
    figure.savefig(file := io.BytesIO(), format="png", dpi=170, facecolor="white")
    return file.getvalue()


def pdf(figure: Figure, caption: str) -> bytes:
    """Vector graphics, with the caption among the file's properties."""
    figure.savefig(file := io.BytesIO(), format="pdf", metadata={"Subject": caption, "CreationDate": None})
    return file.getvalue()


def csv(table: pd.DataFrame) -> bytes:
    """An apostrophe leads text that a spreadsheet would run, and a byte-order mark tells Excel of accents."""
    text = table.replace(STARTS_A_FORMULA, "'", regex=True).to_csv(
        index=False, float_format="%.6g", lineterminator="\n"
    )
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")
