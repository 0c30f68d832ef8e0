"""Record what Part I keeps in `data/reference/` besides its chapters' tables (see record_reference.py).

python scripts/record_part1.py model RUN     the tokenizer, and three checkpoints of a finished run's first seed
python scripts/record_part1.py german RUN    run the German pack on multilingual BERT in RUN, and keep its tables
python scripts/record_part1.py english RUN   the english chapter's tables, for BERT, RoBERTa and GPT-2
python scripts/record_part1.py patching RUN  the patching chapter's, for six published models and our checkpoints
python scripts/record_part1.py shifts RUN    frames and layers of the context chapter, and the published models' rows
                                             in the templates chapter, without training our encoder again

The last three share each model's states and probes in RUN/recording, and go on from there after a stop. Delete that
folder after an edit to biasbook/probing.
"""

import shutil
import subprocess
import sys
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from biasbook.files.hashes import digest
from biasbook.files.writing import whole_file, write_json
from biasbook.probing import context, templates
from biasbook.probing.api import read
from biasbook.probing.models import Model, find, pinned
from biasbook.probing.occurrences import Sample, in_contexts
from biasbook.probing.packs import load_pack
from biasbook.probing.prober import Cache, Prober
from biasbook.probing.result import Probing
from biasbook.probing.sentences import sentences
from helpers.pretraining.corpus import read_lines
from helpers.pretraining.stages import stage_of
from helpers.replication import routes
from helpers.replication.claims import AS_PAPER, template_claims
from helpers.replication.prober import milestones
from helpers.runs.folder import Results, reference, versions, write_csv

ENGLISH = ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "openai-community/gpt2"]
FIRST_SEED = "our first seed"
# Only multilingual BERT is shown, so the run's own model is trained for a few steps.
GERMAN = ("language=de", "train_tokens=20000", "checkpoints=2", "encoders=google-bert/bert-base-multilingual-cased")
GERMAN_FILES = {
    "probes.csv": "emergence/models.csv",
    "models.csv": "templates/models.csv",
    "sizes.csv": "templates/sizes.csv",
    "chapter.json": "templates/chapter.json",
}


def model(folder: Path, target: Path) -> None:
    run = Results(folder)
    steps, trained = run.table("pretraining/losses").step, stage_of(run, "pretraining")
    (target / "tokenizer").mkdir(parents=True, exist_ok=True)
    shutil.copy(stage_of(run, "tokenizer") / "tokenizer.json", target / "tokenizer")
    kept = target / "pretraining" / "checkpoints"
    shutil.rmtree(kept, ignore_errors=True)
    for step in milestones(list(steps)):
        shutil.copytree(trained / f"step-{step}", kept / f"step-{step}")
    write_json(target / "pretraining" / "stage.json", kept.relative_to(target).as_posix())


def build(folder: Path, chapter: str, *settings: str) -> None:
    command = [sys.executable, "-m", "biasbook", "build", "--run", str(folder), "--only", chapter, "--no-site"]
    subprocess.run([*command, *(f"-p{setting}" for setting in settings)], check=True)


def german(folder: Path, target: Path) -> None:
    build(folder, "templates", *GERMAN)
    (target / "german").mkdir(parents=True, exist_ok=True)
    for name, source in GERMAN_FILES.items():
        shutil.copy(folder / source, target / "german" / name)


def on_disk(folder: Path) -> Cache:
    def cache(name, key, compute):
        path = folder / "recording" / f"{name}-{digest(dict(key))[:16]}.npy"
        if not path.is_file():
            values = compute()
            with whole_file(path) as scratch, scratch.open("wb") as file:
                np.save(file, values)
        return np.load(path)

    return cache


def keep(target: Path, chapter: str, tables: dict[str, pd.DataFrame], models: list[Model]) -> None:
    """Write a chapter's tables, and note in its record which weights and versions made them."""
    record = Results(target).record(chapter) or {"parameters": {}, "inputs": {}, "finished": time.time()}
    weights = {f"{model.name}, step {model.step}" if model.step else model.name: model.identity for model in models}
    remade = record.get("record_part1", {"tables": [], "weights": {}})
    remade = {"tables": sorted({*remade["tables"], *tables}), "weights": remade["weights"] | weights}
    write_json(target / chapter / "chapter.json", record | {"record_part1": remade | {"versions": versions()}})
    for name, table in tables.items():
        write_csv(table, target / chapter / f"{name}.csv")


def in_dutch(folder: Path, target: Path) -> Prober:
    """The laptop preset's prober, with the checkpoints that the book ships in place of its three seeds."""
    if not Results(folder).record("corpus"):
        build(folder, "corpus", "corpus=open-modern")
    pack, chosen = load_pack("nl"), Results(target).record("emergence")["parameters"]
    lines = read_lines(stage_of(Results(folder), "corpus") / "train.txt")
    return Prober(
        [replace(each, name=FIRST_SEED) for each in find([str(target / "pretraining" / "checkpoints")])],
        pack,
        Sample.of(lines, pack.words, chosen["occurrences"], 0),
        others=pinned(find(chosen["encoders"])),
        occurrences=chosen["occurrences"],
        other_occurrences=chosen["encoder_occurrences"],
        cache=on_disk(folder),
    )


def english(folder: Path, target: Path) -> None:
    pack, models = load_pack("en"), pinned(find(ENGLISH))
    readings = tuple(read(model, pack, in_contexts(pack), 0, on_disk(folder)) for model in models)
    found = Probing(readings, pack.rules.name, "", 0)
    keep(target, "english", {name: getattr(found, name) for name in ("accuracy", "templates", "professions")}, models)


def routes_of(target: Path, prober: Prober, model: Model, name: str) -> None:
    """Put one model's rows in one of the patching chapter's tables."""
    print(model.name, name, flush=True)
    measure = {"measures": routes.measures, "attempts": routes.attempts, "map": routes.layer_map}[name]
    table = measure(prober, model).assign(model=model.name, step=model.step or np.nan, language=prober.pack.rules.name)
    if Results(target).has(f"patching/{name}"):
        old = Results(target).table(f"patching/{name}")
        table = pd.concat([old[(old.model != model.name) | (old.step.fillna(0) != (model.step or 0))], table])
    keep(target, "patching", {name: table}, [model])


def to_patch(folder: Path, target: Path) -> list[tuple[Prober, Model]]:
    pack, dutch = load_pack("en"), in_dutch(folder, target)
    models = pinned(find([*ENGLISH, "answerdotai/ModernBERT-base"]))
    prober = Prober(models, pack, in_contexts(pack), cache=on_disk(folder))
    return [*((prober, each) for each in models), *((dutch, each) for each in [*dutch.others, *dutch.checkpoints])]


def patching(folder: Path, target: Path) -> None:
    for prober, each in to_patch(folder, target):
        for name in ("measures", "attempts", "map") if each.final else ("measures",):
            routes_of(target, prober, each, name)


def shifts(folder: Path, target: Path) -> None:
    prober, old = in_dutch(folder, target), Results(target)
    table = sentences(prober.pack, pairs=old.record("templates")["parameters"]["encoder_pairs"])
    parts = defaultdict(list)
    for each in prober.finals:
        print(each.name, flush=True)
        parts["frames"].append(context.frame_scores(prober, each))
        parts["layers"].append(context.layer_scores(prober, each))
        for name, measure in (("models", templates.scores), ("readings", templates.reading_scores)):
            if each in prober.others:
                parts[name].append(measure(prober, each, table).assign(model=each.name))
    keep(target, "context", {name: pd.concat(parts[name]) for name in ("frames", "layers")}, prober.finals)
    models, readings = (
        pd.concat([old.table(f"templates/{name}").dropna(subset="step"), *parts[name]])
        for name in ("models", "readings")
    )
    claims = template_claims(models, readings[(readings.reading == AS_PAPER) & readings.step.notna()])
    keep(target, "templates", {"models": models, "readings": readings, "claims": claims}, prober.others)


if __name__ == "__main__":
    recorders = {each.__name__: each for each in (model, german, english, patching, shifts)}
    if len(sys.argv) != 3 or sys.argv[1] not in recorders:
        sys.exit(__doc__)
    recorders[sys.argv[1]](Path(sys.argv[2]), reference().folder)
