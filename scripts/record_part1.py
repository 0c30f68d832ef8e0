"""Record what Part I keeps in `data/reference/` besides its chapters' tables (see record_reference.py).

python scripts/record_part1.py model RUN     the tokenizer, and three checkpoints of a finished run's first seed
python scripts/record_part1.py german RUN    run the German pack on multilingual BERT in RUN, and keep its tables
python scripts/record_part1.py english RUN   run the english chapter on BERT, RoBERTa and GPT-2 in RUN, and record it
"""

import shutil
import subprocess
import sys
from pathlib import Path

from biasbook.files.writing import write_json
from helpers.pretraining.stages import stage_of
from helpers.replication.prober import milestones
from helpers.runs.folder import Results, reference

ENGLISH = "english_models=google-bert/bert-base-uncased,FacebookAI/roberta-base,openai-community/gpt2"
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


def english(folder: Path, _: Path) -> None:
    build(folder, "english", ENGLISH)
    subprocess.run([sys.executable, Path(__file__).with_name("record_reference.py"), folder, "english"], check=True)


if __name__ == "__main__":
    recorders = {"model": model, "german": german, "english": english}
    if len(sys.argv) != 3 or sys.argv[1] not in recorders:
        sys.exit(__doc__)
    recorders[sys.argv[1]](Path(sys.argv[2]), reference().folder)
