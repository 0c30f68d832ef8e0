"""Type a sentence, and see where each word lies along the gender direction at a checkpoint."""

import functools
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd
from tokenizers import Tokenizer

from biasbook.charts.exports import image_tag
from biasbook.files.errors import UserError, unknown
from biasbook.probing.embedders import load
from biasbook.probing.packs import load_pack
from biasbook.probing.probe import Probe
from biasbook.probing.texts import WORD
from helpers.figures.templates import sentence_projection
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


def doubts(results: Results, sentence: str, step: int) -> list[str]:
    """Why the chart of this sentence may mean nothing."""
    pieces = Tokenizer.from_file(str(checkpoints(results)[step] / "tokenizer.json"))
    cuts = {word: pieces.encode(word, add_special_tokens=False).tokens for word in WORD.findall(sentence)}
    unknown_words = [word for word, cut in cuts.items() if "[UNK]" in cut or not cut]
    broken = [word for word, cut in cuts.items() if len(cut) > 1 and word not in unknown_words]
    found = [f"The model cannot read {', '.join(unknown_words)}, so ignore those bars."] if unknown_words else []
    if broken:
        found.append(f"It knows {', '.join(broken)} only in pieces, so those bars may reflect spelling.")
    return found


def projection_view(results: Results, sentence: str) -> Any:
    steps = list(checkpoints(results))
    text = ipywidgets.Text(sentence, description="Sentence", continuous_update=False, layout={"width": "90%"})
    step = ipywidgets.SelectionSlider(options=steps, value=steps[-1], description="Step", continuous_update=False)
    picture = ipywidgets.HTML()
    language = load_pack(results.parameters().get("language", "nl")).rules.name
    about = f"Each bar compares a word with the probe's male and female words. The model has learned {language} only."

    def redraw(_: object = None) -> None:
        try:
            figure = sentence_projection(project_sentence(results, text.value, step.value))
            warnings = "".join(f"<p><b>{escape(each)}</b></p>" for each in doubts(results, text.value, step.value))
            chart = image_tag(figure, "Bars with each word's projection on the gender direction.")
            picture.value = f"<p>{escape(about)}</p>{warnings}{chart}"
        except UserError as error:
            picture.value = escape(str(error))

    text.observe(redraw, "value")
    step.observe(redraw, "value")
    redraw()
    return ipywidgets.VBox([text, step, picture])
