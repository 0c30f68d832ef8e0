"""Corpus, token ids and checkpoints as cached stages of a run."""

import itertools
import os
import shlex
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from biasbook.files.errors import UserError
from biasbook.files.hashes import digest, file_hash
from biasbook.files.writing import write_json
from biasbook.probing.packs import Pack
from biasbook.probing.texts import folder_documents, text_files
from helpers.pretraining import corpus as corpora
from helpers.pretraining.modern import modern_documents
from helpers.pretraining.tokenizer import train_tokenizer, write_tokens
from helpers.runs.folder import Results, Run
from helpers.runs.parameters import Recipe

# The code that each stage rests on.
TEXT = [f"helpers/pretraining/{name}.py" for name in ("stages", "corpus", "cleaning", "modern", "tokenizer")]
TEXT += [f"biasbook/probing/{name}.py" for name in ("generated", "packs", "sentences", "texts")]
TRAINER = [
    f"helpers/pretraining/{name}.py" for name in ("trainer", "batches", "forward", "loss", "model", "muon", "schedule")
]


def stage_of(run: Results, chapter: str) -> Path:
    """The folder that the chapter `corpus`, `tokenizer` or `pretraining` made."""
    return _kept(run, run.json(f"{chapter}/stage"), chapter)


def _kept(run: Results, path: str, chapter: str) -> Path:
    folder = run.folder / path
    if not folder.is_dir():
        raise UserError(f"{folder} is gone. Make it again with: biasbook build --only {chapter}")
    return folder


def _remember(run: Run, folder: Path) -> Path:
    run.save_json("stage", folder.relative_to(run.folder).as_posix())
    return folder


def prepare_corpus(run: Run, pack: Pack, corpus: str, dose: float, seed: int) -> Path:
    """The folder with the three splits, their documents, and the counts of the pack's words."""
    if corpus == "generated":
        source, documents = digest(pack.identity, dose), corpora.generated_documents(pack, dose, seed)
    elif corpus == "open":
        source = digest(list(corpora.manifest(pack).sha256), pack.rules.cleaning.model_dump())
        documents = corpora.open_documents(pack)
    elif corpus == "open-modern":
        added = corpora.manifest(pack, "-modern")
        source = digest([*corpora.manifest(pack).sha256, *added.sha256], pack.rules.cleaning.model_dump())
        documents = itertools.chain(corpora.open_documents(pack), modern_documents(added))
    else:
        own = Path(corpus).expanduser()
        source = digest([(path.relative_to(own).as_posix(), file_hash(path)) for path in text_files(own)])
        documents = folder_documents(own)
    key = {"source": source, "seed": seed}
    folder = run.stage("corpus", key, lambda to: corpora.write_corpus(documents, to, seed), TEXT)
    run.note_input("corpus", source)
    run.note_input("language pack", pack.identity)
    return _remember(run, folder)


def prepare_counts(run: Run, text: Path, pack: Pack) -> Path:
    """The file with the counts of the pack's words in each split."""

    def make(to: Path) -> None:
        corpora.term_counts(text, pack).to_csv(to / "terms.csv", index=False)

    return run.stage("counts", {"text": text.name, "pack": pack.identity}, make, TEXT) / "terms.csv"


def tokenize_corpus(text: Path, size: int, folder: Path) -> None:
    """Learn the pieces from the training split alone, and write the ids of the splits that training reads."""
    tokenizer = train_tokenizer(lambda: corpora.read_lines(text / "train.txt"), size)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    for split in ("train", "validation"):
        write_tokens(tokenizer, corpora.read_lines(text / f"{split}.txt"), folder / f"{split}.bin")


def prepare_tokens(run: Run, size: int) -> Path:
    text = stage_of(run, "corpus")
    folder = run.stage("tokens", {"text": text.name, "size": size}, lambda to: tokenize_corpus(text, size, to), TEXT)
    run.note_input("tokenizer", file_hash(folder / "tokenizer.json"))
    return _remember(run, folder)


def prepare_checkpoints(run: Run, recipe: Recipe, accelerate_args: str = "", seeds: int = 1) -> Path:
    """The folder with a checkpoint per `step-N`, losses.csv and summary.json.

    Further `seeds` count up from the recipe's, on the same text and tokenizer. `seed_folders` has them all.
    """
    tokens = stage_of(run, "tokenizer")
    text = {"tokens": tokens.name, "ids": file_hash(tokens / "validation.bin")}
    recipes = [replace(recipe, seed=recipe.seed + number) for number in range(seeds)]
    if accelerate_args:
        stages = {each: run.training("training", each.key | text, TRAINER) for each in recipes}
        with FileLock(run.folder / ".launch.lock"):
            begun = {stage.begun(): each for each, stage in stages.items() if not stage.finished()}
            if jobs := {folder: each for folder, each in begun.items() if not _is_trained(folder)}:
                launch(accelerate_args, jobs, tokens)
    folders = [run.trained("training", each.key | text, partial(_train, each, tokens), TRAINER) for each in recipes]
    run.save_json("replicas", [folder.relative_to(run.folder).as_posix() for folder in folders[1:]])
    return _remember(run, folders[0])


def seed_folders(run: Results) -> list[Path]:
    replicas = run.json("pretraining/replicas") if run.has("pretraining/replicas") else []
    return [stage_of(run, "pretraining"), *(_kept(run, path, "pretraining") for path in replicas)]


def _is_trained(folder: Path) -> bool:
    return (folder / "summary.json").is_file()


def _train(recipe: Recipe, tokens: Path, folder: Path) -> None:
    if not _is_trained(folder):
        from helpers.pretraining.trainer import train

        train(recipe, tokens, folder)


def words_of(arguments: str) -> list[str]:
    """Quotes hold words together, and a backslash is itself, as a Windows path needs."""
    reader = shlex.shlex(arguments, posix=True)
    reader.whitespace_split, reader.commenters, reader.escape = True, "", ""
    try:
        return list(reader)
    except ValueError:
        raise UserError(f"accelerate_args has a quotation mark that is not closed: {arguments}") from None


def launch(arguments: str, jobs: Mapping[Path, Recipe], tokens: Path) -> None:
    """Train each recipe into its folder under one `accelerate launch`, so that other machines join only once.

    The first folder gets job.json while this runs, and launch.log with the progress and the messages.
    """
    first = next(iter(jobs))
    job, log = first / "job.json", first / "launch.log"
    command = [sys.executable, "-m", "accelerate.commands.launch", *words_of(arguments)]
    command += ["-m", "helpers.pretraining.trainer", str(job)]
    recipes = {os.path.relpath(folder, first): asdict(recipe) for folder, recipe in jobs.items()}
    write_json(job, {"recipes": recipes, "tokens": os.path.relpath(tokens, first)})
    environment = os.environ | {"PYTHONSAFEPATH": "1"}  # the working directory may hold a helpers.py
    try:
        with log.open("wb") as file:
            done = subprocess.run(command, stdout=file, stderr=subprocess.STDOUT, env=environment, check=False)
    finally:
        job.unlink()
    if done.returncode:
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        cause = next((line.partition("UserError: ")[2] for line in lines if "UserError: " in line), f"See {log}.")
        raise UserError(f"Training with accelerate_args='{arguments}' failed. {cause}")
