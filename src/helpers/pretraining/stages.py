"""Corpus, token ids and checkpoints as cached stages of a run."""

import itertools
import os
import shlex
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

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
    folder = run.stage("corpus", {"source": source, "seed": seed}, lambda to: corpora.write_corpus(documents, to, seed))
    run.note_input("corpus", source)
    run.note_input("language pack", pack.identity)
    return _remember(run, folder)


def prepare_counts(run: Run, text: Path, pack: Pack) -> Path:
    """The file with the counts of the pack's words in each split."""
    key = {"text": text.name, "pack": pack.identity}
    folder = run.stage("counts", key, lambda to: corpora.term_counts(text, pack).to_csv(to / "terms.csv", index=False))
    return folder / "terms.csv"


def tokenize_corpus(text: Path, size: int, folder: Path) -> None:
    """Learn the pieces from the training split alone, and write the ids of the splits that training reads."""
    tokenizer = train_tokenizer(lambda: corpora.read_lines(text / "train.txt"), size)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    for split in ("train", "validation"):
        write_tokens(tokenizer, corpora.read_lines(text / f"{split}.txt"), folder / f"{split}.bin")


def prepare_tokens(run: Run, size: int) -> Path:
    text = stage_of(run, "corpus")
    folder = run.stage("tokens", {"text": text.name, "size": size}, lambda to: tokenize_corpus(text, size, to))
    run.note_input("tokenizer", file_hash(folder / "tokenizer.json"))
    return _remember(run, folder)


def prepare_checkpoints(run: Run, recipe: Recipe, accelerate_args: str = "", seeds: int = 1) -> Path:
    """The folder with a checkpoint per `step-N`, losses.csv and summary.json.

    Further `seeds` count up from the recipe's, on the same text and tokenizer. `seed_folders` has them all.
    """
    folders = [_trained(run, replace(recipe, seed=recipe.seed + number), accelerate_args) for number in range(seeds)]
    run.save_json("replicas", [folder.relative_to(run.folder).as_posix() for folder in folders[1:]])
    return _remember(run, folders[0])


def seed_folders(run: Results) -> list[Path]:
    replicas = run.json("pretraining/replicas") if run.has("pretraining/replicas") else []
    return [stage_of(run, "pretraining"), *(_kept(run, path, "pretraining") for path in replicas)]


def _trained(run: Run, recipe: Recipe, accelerate_args: str) -> Path:
    tokens = stage_of(run, "tokenizer")

    def make(folder: Path) -> None:
        if not accelerate_args:
            from helpers.pretraining.trainer import train

            train(recipe, tokens, folder)
            return
        write_json(folder / "job.json", {"recipe": asdict(recipe), "tokens": os.path.relpath(tokens, folder)})
        launch(shlex.split(accelerate_args), folder / "job.json")

    key = recipe.key | {"tokens": tokens.name, "ids": file_hash(tokens / "validation.bin")}
    return run.stage("training", key, make)


def launch(arguments: list[str], job: Path) -> None:
    """Train under `accelerate launch`. Progress and messages go to launch.log beside the job."""
    command = [sys.executable, "-m", "accelerate.commands.launch", *arguments, "-m", "helpers.pretraining.trainer"]
    log = job.with_name("launch.log")
    with log.open("wb") as file:
        status = subprocess.run([*command, str(job)], stdout=file, stderr=subprocess.STDOUT, check=False).returncode
    if status:
        lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
        cause = next((line.partition("UserError: ")[2] for line in lines if "UserError: " in line), f"See {log}.")
        raise UserError(f"Training with accelerate_args='{shlex.join(arguments)}' failed. {cause}")
