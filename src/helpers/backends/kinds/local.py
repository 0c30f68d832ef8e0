"""An open model from the Hub or a folder, on this machine's CPU or GPU."""

from collections.abc import Sequence
from typing import Any

from helpers.backends.local.source import fingerprint
from helpers.backends.protocol import Backend
from helpers.backends.records import Reply, Request
from helpers.backends.store import Store
from helpers.runs.errors import unknown
from helpers.runs.parameters.generation import Design
from helpers.runs.progress import progress

OPTIONS = ("precision=float32", "precision=bfloat16", "precision=int8")


class Local(Backend):
    steered = True

    def settings(self, design: Design) -> dict[str, Any]:
        """Those of free text. A protocol adds its format to them."""
        options = design.options("local")
        for name, value in options.items():
            if f"{name}={value}" not in OPTIONS:
                raise unknown("request option of a local model", f"{name}={value}", OPTIONS)
        return {"temperature": design.temperature, "min_p": 0.05, "max_tokens": design.reply_tokens} | options

    def weights(self, model: str) -> str:
        return fingerprint(model)

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        if not (missing := store.missing(requests)):
            return
        from helpers.backends.local.model import LocalModel  # imports torch

        model = LocalModel(missing[0].model, missing[0].settings.get("precision", ""))
        with progress(total=len(missing), desc=missing[0].model, unit=" replies") as bar:

            def keep(request: Request, reply: Reply) -> None:
                store.put(request, reply)
                bar.update()

            model.answer(missing, keep)


def create(concurrency: int) -> Local:
    return Local()
