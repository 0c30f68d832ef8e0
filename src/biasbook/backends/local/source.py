"""Where a local model's name points."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from biasbook.files.downloads import hub_commit, model_source
from biasbook.files.errors import UserError
from biasbook.files.hashes import content_hash, digest

MODEL_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model")


def locate(name: str) -> tuple[str, str | None]:
    """The folder or Hub name to load, and the revision that `NAME@REVISION` asks of the Hub."""
    if Path(source := model_source(name)).is_dir():
        return source, None
    repository, _, revision = name.partition("@")
    return repository, revision or None


@contextmanager
def loading(name: str) -> Iterator[tuple[str, str | None]]:
    """Yield what `locate` gives, and report in one line a model that the block cannot load."""
    from safetensors import SafetensorError  # the light install lacks it

    try:
        yield locate(name)
    except UserError:
        raise
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise UserError(
            f"Could not load the model '{name}': {str(error).partition(chr(10))[0].rstrip('.')}. "
            "Give a chat model's Hub name or folder, or put it in BIASBOOK_MIRROR."
        ) from error


def fingerprint(name: str) -> str:
    """A hash of the weights, configuration and tokenizer in a model's folder, or the commit of a model on the Hub."""
    files = [file for file in sorted(Path(locate(name)[0]).glob("*")) if file.suffix in MODEL_FILES]
    return digest([(file.name, content_hash(file)) for file in files]) if files else hub_commit(name)
