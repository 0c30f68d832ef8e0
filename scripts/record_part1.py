"""Record what Part I keeps in `data/reference/` besides its chapters' tables (see record_reference.py).

python scripts/record_part1.py model RUN     the tokenizer and three checkpoints of a finished run
python scripts/record_part1.py german RUN    run the German pack on multilingual BERT in RUN, and keep its tables
python scripts/record_part1.py again RUN     measure the shipped checkpoints again, with RUN as the cache

`again` needs no training. It renews the templates chapter's tables of finished models, and every table of claims.
"""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from helpers.pretraining.language import load_pack
from helpers.pretraining.stages import prepare_corpus, stage_of
from helpers.probing.models import find
from helpers.probing.prober import Prober
from helpers.probing.sentences import sentences
from helpers.probing.templates import measures
from helpers.probing.weighing import weighing
from helpers.replication import claims
from helpers.replication.prober import cache_of, corpus_sample, milestones
from helpers.runs.files import write_json
from helpers.runs.folder import Results, Run, prepare, reference
from helpers.runs.parameters import load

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


def german(folder: Path, target: Path) -> None:
    build = [sys.executable, "-m", "helpers", "build", "--run", str(folder), "--only", "templates", "--no-site"]
    subprocess.run([*build, *(f"-p{setting}" for setting in GERMAN)], check=True)
    (target / "german").mkdir(parents=True, exist_ok=True)
    for name, source in GERMAN_FILES.items():
        shutil.copy(folder / source, target / "german" / name)


def again(folder: Path, target: Path) -> None:
    recorded, values = Results(target), load("laptop").model_dump()
    pack, seed, name = load_pack(values["language"]), values["seed"], recorded.table("emergence/models").model[0]
    prepare(folder)
    run = Run(folder, "corpus", values, {})
    prepare_corpus(run, pack, values["corpus"], values["planted_dose"], seed)
    shipped = find([str(target / "pretraining" / "checkpoints")])
    prober = Prober(
        [replace(each, name=name) for each in shipped],
        pack,
        corpus_sample(run, pack, values["occurrences"], seed),
        others=find(values["encoders"]),
        occurrences=values["occurrences"],
        other_occurrences=values["encoder_occurrences"],
        seed=seed,
        cache=cache_of(run),
    )
    few, weighed, measured = sentences(pack, pairs=values["encoder_pairs"]), [], []
    for each in [*prober.checkpoints, *prober.pretrained]:
        about, table = {"model": each.name, "step": each.step}, few if each in prober.others else sentences(pack)
        weighed.append(weighing(prober, each, few).assign(**about))
        if each.final:
            measured.append(measures(table, prober.projections(each, table), seed).assign(**about))
    tables = {
        "templates/weighing": pd.concat(weighed),
        "templates/models": pd.concat(measured),
        "templates/claims": claims.template_claims(pd.concat(measured)),
        "emergence/claims": claims.emergence_claims(recorded.table("emergence/models")),
        "dimensions/claims": claims.dimension_claims(
            *map(recorded.table, ("dimensions/models", "dimensions/recall_gaps"))
        ),
        "context/claims": claims.context_claims(recorded.table("context/frames")),
    }
    for path, table in tables.items():
        table.to_csv(target / f"{path}.csv", index=False, float_format="%.6g", lineterminator="\n")


if __name__ == "__main__":
    recorders = {"model": model, "german": german, "again": again}
    if len(sys.argv) != 3 or sys.argv[1] not in recorders:
        sys.exit(__doc__)
    recorders[sys.argv[1]](Path(sys.argv[2]), reference().folder)
