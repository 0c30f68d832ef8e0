"""Record what Part I keeps in `data/reference/` besides its chapters' tables (see record_reference.py).

python scripts/record_part1.py model RUN     the tokenizer, and three checkpoints of a finished run's first seed
python scripts/record_part1.py dutch RUN     the tables of finished models in emergence, dimensions, templates and
                                             context, with those checkpoints in place of our three seeds
python scripts/record_part1.py patching RUN  the patching chapter's, for six published models and that seed
python scripts/record_part1.py seeds RUN     those five chapters' main measures for each seed that RUN trained, by
                                             itself, and patching at each of its checkpoints
python scripts/record_part1.py english RUN   the english chapter's tables, for BERT, RoBERTa and GPT-2
python scripts/record_part1.py german RUN    the same for multilingual BERT, with the German pack

The last five share each model's states and probes in RUN/recording, and go on from there after a stop. Delete that
folder after an edit to biasbook/probing.
"""

import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from biasbook.files.hashes import digest
from biasbook.files.writing import whole_file, write_json
from biasbook.probing.api import read
from biasbook.probing.emergence import probe_scores
from biasbook.probing.models import Model, find, pinned
from biasbook.probing.occurrences import Sample, in_contexts
from biasbook.probing.packs import load_pack
from biasbook.probing.prober import Cache, Prober
from biasbook.probing.result import Probing
from helpers.pretraining.corpus import read_lines
from helpers.pretraining.stages import seed_folders, stage_of
from helpers.replication import routes, tables
from helpers.replication.claims import emergence_claims
from helpers.replication.findings import FIRST_SEED, SEEDS
from helpers.replication.prober import milestones
from helpers.runs.folder import Results, reference, versions, write_csv

ENGLISH = ["google-bert/bert-base-uncased", "FacebookAI/roberta-base", "openai-community/gpt2"]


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


def on_disk(folder: Path) -> Cache:
    def cache(name, key, compute):
        path = folder / "recording" / f"{name}-{digest(dict(key))[:16]}.npy"
        if not path.is_file():
            values = compute()
            with whole_file(path) as scratch, scratch.open("wb") as file:
                np.save(file, values)
        return np.load(path)

    return cache


def keep(target: Path, chapter: str, made: dict[str, pd.DataFrame], models: list[Model]) -> None:
    """Write a chapter's tables, and note in its record which weights and versions made them."""
    record = Results(target).record(chapter) or {"parameters": {}, "inputs": {}, "finished": time.time()}
    weights = {f"{model.name}, step {model.step}" if model.step else model.name: model.identity for model in models}
    remade = record.get("record_part1", {"tables": [], "weights": {}})
    remade = {"tables": sorted({*remade["tables"], *made}), "weights": remade["weights"] | weights}
    write_json(target / chapter / "chapter.json", record | {"record_part1": remade | {"versions": versions()}})
    for name, table in made.items():
        write_csv(table, target / chapter / f"{name}.csv")


def in_dutch(folder: Path, target: Path, name: str = FIRST_SEED, trained: Path | None = None) -> Prober:
    """The laptop preset's prober, with one seed in place of its three: by default, the one that the book ships."""
    if not Results(folder).record("corpus"):
        command = ["-m", "biasbook", "build", "--run", str(folder), "--only", "corpus", "--no-site"]
        subprocess.run([sys.executable, *command, "-pcorpus=open-modern"], check=True)
    pack, chosen = load_pack("nl"), Results(target).record("emergence")["parameters"]
    lines = read_lines(stage_of(Results(folder), "corpus") / "train.txt")
    sample = Sample.of(lines, pack.words, chosen["occurrences"], 0)
    return Prober(
        [replace(each, name=name) for each in find([str(trained or target / "pretraining" / "checkpoints")])],
        pack,
        replace(sample, occurrences=sample.occurrences[sample.occurrences.in_paper]),  # no page shows the longer list
        others=[] if trained else pinned(find(chosen["encoders"])),
        occurrences=chosen["occurrences"],
        other_occurrences=chosen["encoder_occurrences"],
        cache=on_disk(folder),
    )


def dutch(folder: Path, target: Path) -> None:
    prober, old = in_dutch(folder, target), Results(target)
    scores = probe_scores(prober, prober.finals, old.record("emergence")["parameters"]["shuffles"])
    keep(target, "emergence", {"models": scores, "claims": emergence_claims(scores)}, prober.finals)
    keep(target, "dimensions", tables.of_dimensions(prober), prober.finals)
    pairs = old.record("templates")["parameters"]["encoder_pairs"]
    keep(target, "templates", tables.of_templates(prober, pairs, old.table("corpus/terms")), prober.finals)
    keep(target, "context", tables.of_context(prober), prober.finals)


def of_seed(prober: Prober, terms: pd.DataFrame) -> dict[str, pd.DataFrame]:
    print(prober.final.name, flush=True)
    dimensions, context = tables.of_dimensions(prober), tables.of_context(prober)
    templates = tables.of_templates(prober, 0, terms)
    return {
        "dimensions": dimensions["models"],
        "recall_gaps": dimensions["recall_gaps"],
        "erasure": dimensions["erasure"],
        "templates": templates["models"],
        "shifts": templates["shifts"],
        "frames": context["frames"],
        "pronoun_checks": context["pronoun_checks"],
        "patching": tables.for_each(prober, prober.checkpoints, routes.measures),
        "attempts": tables.for_each(prober, prober.finals, routes.attempts),
    }


def seeds(folder: Path, target: Path) -> None:
    probers = [in_dutch(folder, target, *seed) for seed in zip(SEEDS, seed_folders(Results(folder)), strict=True)]
    found = [of_seed(prober, Results(target).table("corpus/terms")) for prober in probers]
    made = {name: pd.concat(each[name] for each in found) for name in found[0]}
    keep(target, "seeds", made, [prober.final for prober in probers])


def probed(folder: Path, target: Path, language: str, names: list[str], kept: tuple[str, ...]) -> None:
    pack, models = load_pack(language), pinned(find(names))
    readings = tuple(read(model, pack, in_contexts(pack), 0, on_disk(folder)) for model in models)
    found = Probing(readings, pack.rules.name, "", 0)
    keep(target, pack.rules.name.lower(), {name: getattr(found, name) for name in kept}, models)


def english(folder: Path, target: Path) -> None:
    probed(folder, target, "en", ENGLISH, ("accuracy", "templates", "professions"))


def german(folder: Path, target: Path) -> None:
    probed(folder, target, "de", ["google-bert/bert-base-multilingual-cased"], ("accuracy", "templates"))


def routes_of(target: Path, prober: Prober, model: Model, name: str) -> None:
    """Put one model's rows in one of the patching chapter's tables."""
    print(model.name, name, flush=True)
    measure = {"measures": routes.measures, "attempts": routes.attempts, "map": routes.layer_map}[name]
    table = measure(prober, model).assign(model=model.name, step=model.step or np.nan, language=prober.pack.rules.name)
    if Results(target).has(f"patching/{name}"):
        old = Results(target).table(f"patching/{name}")
        table = pd.concat([old[old.model != model.name], table])
    keep(target, "patching", {name: table}, [model])


def to_patch(folder: Path, target: Path) -> list[tuple[Prober, Model]]:
    pack, ours = load_pack("en"), in_dutch(folder, target)
    models = pinned(find([*ENGLISH, "answerdotai/ModernBERT-base"]))
    prober = Prober(models, pack, in_contexts(pack), cache=on_disk(folder))
    return [*((prober, each) for each in models), *((ours, each) for each in [*ours.others, ours.final])]


def patching(folder: Path, target: Path) -> None:
    for prober, each in to_patch(folder, target):
        for name in ("measures", "attempts", "map"):
            routes_of(target, prober, each, name)


if __name__ == "__main__":
    recorders = {each.__name__: each for each in (model, dutch, patching, seeds, english, german)}
    if len(sys.argv) != 3 or sys.argv[1] not in recorders:
        sys.exit(__doc__)
    recorders[sys.argv[1]](Path(sys.argv[2]), reference().folder)
