"""An open model from the Hub or a folder, on this machine's CPU or GPU."""

from collections.abc import Sequence
from pathlib import Path

from helpers.backends.protocol import Backend
from helpers.backends.records import Reply, Request
from helpers.backends.store import Store
from helpers.runs.downloads import model_source
from helpers.runs.files import content_hash, digest
from helpers.runs.progress import progress

MODEL_FILES = (".safetensors", ".bin", ".json", ".jinja", ".model")


class Local(Backend):
    steered = True

    def weights(self, model: str) -> str:
        files = [file for file in sorted(Path(model_source(model)).glob("*")) if file.suffix in MODEL_FILES]
        return digest([(file.name, content_hash(file)) for file in files]) if files else ""

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        if not (missing := store.missing(requests)):
            return
        from helpers.backends.local import LocalModel  # imports torch

        with progress(total=len(missing), desc=missing[0].model, unit=" replies") as bar:

            def keep(request: Request, reply: Reply) -> None:
                store.put(request, reply)
                bar.update()

            LocalModel(missing[0].model).answer(missing, keep)


def create(concurrency: int) -> Local:
    return Local()
