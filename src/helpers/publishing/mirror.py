"""`biasbook mirror`: everything that the book downloads, in one folder for a room without a network."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

import pandas as pd
from huggingface_hub import snapshot_download

from biasbook.files.downloads import archived, fetch, mirrored
from biasbook.files.errors import UserError
from biasbook.files.places import data_path, original_book
from biasbook.files.progress import progress
from biasbook.files.writing import whole_file
from helpers.feedback.essays import MIRROR_FILE, persuade_manifest, persuade_texts

CORPORA = {"dutch.csv": "dutch", "dutch-modern.csv": "dutch/more"}  # each manifest, and its folder in a mirror
MODEL_FILES = ["*.json", "*.txt", "*.model", "*.jinja"]
WEIGHTS = ("*.safetensors", "pytorch_model*.bin")


def fill_data(folder: Path) -> None:
    """The Dutch books, the modern Dutch text and the essays, each checked against its manifest."""
    for manifest, place in CORPORA.items():
        files, unpacked = pd.read_csv(data_path("manifests", manifest)), set()
        for name, content in archived(place, dict(zip(files.file, files.sha256, strict=True))):
            with whole_file(folder / place / name) as scratch:
                scratch.write_bytes(content)
            unpacked.add(name)
        for row in progress(files[~files.file.isin(unpacked)].to_dict("records"), desc="Dutch texts"):
            with whole_file(folder / place / row["file"]) as scratch:
                shutil.copyfile(fetch(f"{place}/{row['file']}", row["url"], row["sha256"]), scratch)
    texts = persuade_texts(persuade_manifest())
    with whole_file(folder / MIRROR_FILE) as scratch:
        pd.DataFrame(texts.items(), columns=["essay_id_comp", "full_text"]).to_csv(scratch, index=False)


def fill_models(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        target = folder / "models" / name
        if Path(name).is_dir() or target.is_dir():
            continue
        try:
            source = mirrored(f"models/{name}") or _download(name)
        except UserError:
            raise
        except (OSError, ValueError) as error:
            raise UserError(f"Could not download the model '{name}' from the Hugging Face Hub.") from error
        partial = target.with_name(f"{target.name}.partial")
        shutil.copytree(source, partial, dirs_exist_ok=True)
        partial.replace(target)


def _download(name: str) -> Path:
    """One copy of the weights, in the first format that the model has."""
    repository, _, revision = name.partition("@")
    for weights in WEIGHTS:
        wanted = [*MODEL_FILES, weights]
        folder = Path(
            snapshot_download(repository, revision=revision or None, allow_patterns=wanted, ignore_patterns="*/*")
        )
        if any(folder.glob(weights)):
            return folder
    raise UserError(f"The model '{name}' has no weights that biasbook can read ({' or '.join(WEIGHTS)}).")


def fill_wheels(folder: Path) -> None:
    """biasbook as installed here, and its dependencies, for this operating system and Python version."""
    book = original_book()
    if (book / "pyproject.toml").is_file():
        source = str(book)
    else:
        origin = json.loads(metadata.distribution("biasbook").read_text("direct_url.json") or '{"url": null}')
        source = f"git+{origin['url']}@{origin['vcs_info']['commit_id']}" if "vcs_info" in origin else origin["url"]
    if not source:
        raise UserError("This biasbook came from a folder of wheels. Copy that folder, and pass --no-wheels.")
    pip = [sys.executable, "-m", "pip", "wheel", "--quiet", "--constraint", str(book / "constraints.txt")]
    if subprocess.run([*pip, "--wheel-dir", str(folder / "wheels"), source], check=False).returncode:
        raise UserError("pip could not collect the wheels; its message is above. The data and models are kept.")
