from pathlib import Path

import pandas as pd

from helpers.probing import embedders
from helpers.probing.embedders.masked import MaskedEncoder as Loaded
from helpers.probing.probe import Array
from helpers.runs.downloads import model_source

__all__ = ["Loaded", "embed", "load", "male_log_odds"]


def load(source: str | Path, *, fresh_seed: int | None = None) -> embedders.Embedder:
    return embedders.load(model_source(str(source)), fresh_seed)


def embed(encoder: Loaded, spans: pd.DataFrame, *, every_layer: bool = False) -> Array:
    return encoder.vectors(spans, every_layer=every_layer)


def male_log_odds(encoder: Loaded, male: list[str], female: list[str]) -> Array:
    return encoder.male_log_odds(male, female)
