"""Which weights a name or a folder stands for, and which of them are one model over its training."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from biasbook.files.downloads import hub_commit, model_source
from biasbook.files.errors import UserError
from biasbook.files.hashes import content_hash
from biasbook.probing.embedders import InMemory, Source, kind_of

# step-500, checkpoint-500, pythia-70m@step500, multiberts-seed_0-step_20k
_STEP = re.compile(r"[-_@/\\](?:global_)?(?:step|checkpoint|ckpt|epoch)[-_]?(\d+)(k?)(?:-tokens\w+)?$")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@.+)?")
Name = str | PathLike[str]
Given = Name | tuple[Any, Any]  # or a model and its tokenizer


@dataclass(frozen=True)
class Model:
    """One set of weights. `step` is None unless it is a checkpoint. Equal `identity` means equal weights.

    `replicas` are the same recipe and step under other training seeds. Results are the mean over all the seeds.
    """

    name: str
    source: Source
    identity: str
    step: int | None = None
    final: bool = True
    fresh_seed: int | None = None
    replicas: tuple["Model", ...] = ()

    @property
    def seeds(self) -> tuple["Model", ...]:
        return (self, *self.replicas)


def _addresses(name: str) -> Iterator[str]:
    """A Hub name, or the model in a folder and the checkpoints under it."""
    folder = Path(name).expanduser()
    if name and folder.is_dir():
        inside = [path for path in folder.resolve().iterdir() if path.is_dir() and _STEP.search(str(path))]
        yield from map(str, inside)
        if not inside or (folder / "config.json").is_file():
            yield str(folder.absolute() if folder.name not in ("", "..") else folder.resolve())
    elif folder.is_file():
        raise UserError(f"{name} is a file. Give the folder that holds the model's config.json.")
    elif _HUB_NAME.fullmatch(name):
        yield name
    else:
        raise UserError(f"'{name}' is neither a folder nor a Hub name such as distilbert/distilgpt2.")


def find(names: Iterable[str]) -> list[Model]:
    """The models that Hub names and folders stand for. Weights on this machine are known by their content.

    Names that differ only in a step at their end are checkpoints of one model, and come in the order of the steps.
    """
    series: dict[tuple[str, bool], dict[int | None, str]] = defaultdict(dict)
    for address in dict.fromkeys(address for name in names for address in _addresses(name)):
        found = _STEP.search(address)
        step = int(found[1]) * (1000 if found[2] else 1) if found else None
        steps = series[address[: found.start()] if found else address, bool(found)]
        if steps.setdefault(step, address) != address:
            raise UserError(f"{steps[step]} and {address} are both step {step} of one model. Give one of them.")
    models = []
    for (stem, has_steps), steps in series.items():
        name = (
            Path(stem).name if len({other for other, _ in series if Path(other).name == Path(stem).name}) == 1 else stem
        )
        name += " (as saved last)" if not has_steps and (stem, True) in series else ""
        order = sorted(steps, key=lambda step: step or 0)
        for step in order:
            source = steps[step] if Path(steps[step]).is_dir() else model_source(steps[step])
            models.append(Model(name, source, content_hash(Path(source)) or source, step, final=step == order[-1]))
    return models


def pinned(models: Iterable[Model]) -> list[Model]:
    """The models, with those on the Hub known by their commit, since a name may get new weights."""
    return [
        replace(each, identity=f"{each.identity} {hub_commit(each.identity)}") if each.identity == each.source else each
        for each in models
    ]


def _in_memory(given: Any, taken: set[str]) -> Model:
    if not (isinstance(given, tuple | list) and len(given) == 2):
        raise UserError(f"Give a model as a name, a folder or a (model, tokenizer) pair, not a {type(given).__name__}.")
    stem = Path(getattr(given[0], "name_or_path", "")).name or type(given[0]).__name__
    name = next(each for each in (stem, *(f"{stem} ({n + 2})" for n in range(len(taken)))) if each not in taken)
    return Model(name, InMemory(name, *given), f"{name} in memory")


def check(given: Given | Iterable[Given]) -> list[Model]:
    """As `find`, and also for models in memory. What cannot be probed is refused, without loading any weights."""
    items: list[Any] = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    if len(items) == 2 and not any(isinstance(each, str | PathLike | tuple | list) for each in items):
        items = [items]
    models = find(fspath(each) for each in items if isinstance(each, str | PathLike))
    for each in items:
        if not isinstance(each, str | PathLike):
            models.append(_in_memory(each, {model.name for model in models}))
    for model in models:
        kind_of(model.source)
    return models
