"""Record what Part I keeps in `data/reference/` besides its chapters' tables (see record_reference.py).

python scripts/record_part1.py model RUN     the tokenizer and three checkpoints of a finished run
python scripts/record_part1.py german RUN    run the German pack on multilingual BERT in RUN, and keep its tables
"""

import shutil
import subprocess
import sys
from pathlib import Path

from helpers.pretraining.stages import stage_of
from helpers.runs.files import write_json
from helpers.runs.folder import Results, reference

SHARES_OF_TRAINING = (1 / 16, 1 / 3, 1)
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
    for step in {steps[(steps - share * steps.max()).abs().idxmin()] for share in SHARES_OF_TRAINING}:
        shutil.copytree(trained / f"step-{step}", kept / f"step-{step}")
    write_json(target / "pretraining" / "stage.json", kept.relative_to(target).as_posix())


def german(folder: Path, target: Path) -> None:
    build = [sys.executable, "-m", "helpers", "build", "--run", str(folder), "--only", "templates", "--no-site"]
    subprocess.run([*build, *(f"-p{setting}" for setting in GERMAN)], check=True)
    (target / "german").mkdir(parents=True, exist_ok=True)
    for name, source in GERMAN_FILES.items():
        shutil.copy(folder / source, target / "german" / name)


if __name__ == "__main__":
    recorders = {"model": model, "german": german}
    if len(sys.argv) != 3 or sys.argv[1] not in recorders:
        sys.exit(__doc__)
    recorders[sys.argv[1]](Path(sys.argv[2]), reference().folder)
