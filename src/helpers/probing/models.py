"""Which weights a name or a folder stands for."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from helpers.probing.embedders import kind_of
from helpers.runs.downloads import model_source
from helpers.runs.files import content_hash


@dataclass(frozen=True)
class Model:
    """One set of weights. `step` is None unless it is a checkpoint. Equal `identity` means equal weights."""

    name: str
    source: str
    identity: str
    step: int | None = None
    final: bool = True
    fresh_seed: int | None = None


def find(names: Iterable[str]) -> list[Model]:
    """The models that Hub names and folders stand for. Weights on this machine are known by their content."""
    names = list(dict.fromkeys(names))
    models = []
    for name in names:
        folder = Path(name).expanduser()
        short = folder.name if sum(Path(other).name == folder.name for other in names) == 1 else name
        source = str(folder) if folder.is_dir() else model_source(name)
        models.append(Model(short, source, content_hash(Path(source)) or name))
    return models


def check(names: Iterable[str]) -> list[Model]:
    """As `find`, but what cannot be probed is refused, without loading any weights."""
    models = find(names)
    for model in models:
        kind_of(model.source)
    return models
