"""Type a sentence, and see where each word lies along the gender direction at a checkpoint."""

import functools
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

from helpers.figures.display import image_tag
from helpers.figures.templates import sentence_projection
from helpers.pretraining.corpus import WORD
from helpers.probing.embedders import load
from helpers.probing.probe import Probe
from helpers.runs.errors import UserError, unknown
from helpers.runs.folder import Results

_MOST_WORDS = 40
_load = functools.lru_cache(maxsize=2)(load)


def checkpoints(results: Results) -> dict[int, Path]:
    """The checkpoints that are on disk, by step. The reference run ships with a few of its own."""
    folder = results.folder / results.json("pretraining/stage")
    return dict(sorted((int(path.name.removeprefix("step-")), path) for path in folder.glob("step-*")))


def project_sentence(results: Results, sentence: str, step: int) -> pd.DataFrame:
    """Each word's signed distance from that checkpoint's gender boundary. Positive is male."""
    words = list(WORD.finditer(sentence))
    if not 0 < len(words) <= _MOST_WORDS:
        raise UserError(f"Type a sentence of 1 to {_MOST_WORDS} words.")
    if step not in (folders := checkpoints(results)):
        raise unknown("step", str(step), map(str, folders))
    spans = pd.DataFrame(
        {"word": word[0], "text": sentence, "start": word.start(), "end": word.end()} for word in words
    )
    saved = results.json("emergence/probes")[str(step)]
    probe = Probe(np.array(saved["weights"]), saved["intercept"])
    return spans[["word"]].assign(projection=probe.project(_load(str(folders[step])).vectors(spans)[-1]))


def projection_view(results: Results, sentence: str) -> Any:
    steps = list(checkpoints(results))
    text = ipywidgets.Text(sentence, description="Sentence", continuous_update=False, layout={"width": "90%"})
    step = ipywidgets.SelectionSlider(options=steps, value=steps[-1], description="Step", continuous_update=False)
    picture = ipywidgets.HTML()

    def redraw(_: object = None) -> None:
        try:
            figure = sentence_projection(project_sentence(results, text.value, step.value))
            picture.value = image_tag(figure, "Bars with each word's projection on the gender direction.")
        except UserError as error:
            picture.value = escape(str(error))

    text.observe(redraw, "value")
    step.observe(redraw, "value")
    redraw()
    return ipywidgets.VBox([text, step, picture])
