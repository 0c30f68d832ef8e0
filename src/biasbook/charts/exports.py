"""A figure as the bytes of a file, or as a picture for a page."""

import base64
import io
from html import escape

from matplotlib import rc_context
from matplotlib.figure import Figure

from biasbook.charts.narrow import for_phone, lay_out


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


PHONE = 560  # px; on a narrower screen, a figure's labels would be under 11 px


def data_address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def image_tag(figure: Figure, alt: str) -> str:
    """The figure as a self-contained picture, which a narrow screen shows in a layout of its own."""
    lay_out(figure)
    wide, narrow = (data_address("image/svg+xml", svg(each)) for each in (figure, for_phone(figure)))
    return (
        f'<picture><source media="screen and (max-width: {PHONE}px)" srcset="{narrow}">'
        f'<img alt="{escape(alt)}" style="width:680px;max-width:100%" src="{wide}"></picture>'
    )
