"""Any server that speaks OpenAI's chat API: vLLM, Ollama, llama.cpp."""

import os
from urllib.parse import urlsplit

from biasbook.backends.hosted import Hosted
from biasbook.backends.provider import KEY_VARIABLES
from biasbook.backends.records import Request
from biasbook.backends.settings import Settings


class Compatible(Hosted):
    cap_field = "max_tokens"  # Ollama reads no other
    redeployed = True

    def address(self, chosen: Settings) -> str:
        return chosen.base_url

    def costs_money(self, request: Request) -> bool:
        on_this_machine = urlsplit(request.base_url).hostname in ("localhost", "127.0.0.1", "::1")
        return not on_this_machine or bool(os.environ.get(KEY_VARIABLES[self.provider]))


def create(concurrency: int) -> Compatible:
    return Compatible("compatible", concurrency)
