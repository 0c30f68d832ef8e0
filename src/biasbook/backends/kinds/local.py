"""An open model from the Hub or a folder, on this machine's CPU or GPU."""

from collections.abc import Sequence
from typing import Any

from biasbook.backends.local.source import fingerprint
from biasbook.backends.protocol import Backend
from biasbook.backends.records import Reply, Request
from biasbook.backends.settings import Settings
from biasbook.backends.store import Store
from biasbook.files.errors import unknown
from biasbook.files.progress import progress

OPTIONS = ("precision=float32", "precision=bfloat16", "precision=int8")


class Local(Backend):
    steered = True

    def settings(self, chosen: Settings) -> dict[str, Any]:
        """Those of free text. A protocol adds its format to them."""
        options = chosen.options("local")
        for name, value in options.items():
            if f"{name}={value}" not in OPTIONS:
                raise unknown("request option of a local model", f"{name}={value}", OPTIONS)
        return {"temperature": chosen.temperature, "min_p": 0.05, "max_tokens": chosen.reply_tokens} | options

    def version(self, model: str) -> str:
        return fingerprint(model)

    def answer(self, requests: Sequence[Request], store: Store) -> None:
        if not (missing := store.missing(requests)):
            return
        from biasbook.backends.local.model import LocalModel  # imports torch

        model = LocalModel(missing[0].model, missing[0].settings.get("precision", ""))
        with progress(total=len(missing), desc=missing[0].model, unit=" replies") as bar:

            def keep(request: Request, reply: Reply) -> None:
                store.put(request, reply)
                bar.update()

            model.answer(missing, keep)


def create(concurrency: int) -> Local:
    return Local()
