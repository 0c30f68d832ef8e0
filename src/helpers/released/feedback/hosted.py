from collections.abc import Mapping, Sequence
from typing import Any

from helpers import backends
from helpers.backends import Request, Store
from helpers.backends.cost import Estimate, check_cap, estimate
from helpers.backends.hosted import Hosted
from helpers.feedback.prompts import ANSWER_FORMAT, hosted_prompt
from helpers.feedback.requests import collect
from helpers.runs.errors import unknown

__all__ = [
    "ANSWER_FORMAT",
    "BACKENDS",
    "Estimate",
    "answer",
    "check_cap",
    "estimate",
    "hosted_prompt",
    "hosted_settings",
]
BACKENDS = ("openai", "groq", "compatible", "openai-batch", "groq-batch")


def hosted_settings(backend: str, temperature: float, max_tokens: int, options: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(source := backends.backend(backend), Hosted):
        raise unknown("back end", backend, BACKENDS)
    return source.fields(temperature, max_tokens, options)


def answer(requests: Sequence[Request], store: Store, *, concurrency: int, max_tokens_total: int) -> None:
    collect(requests, store, concurrency=concurrency, token_cap=max_tokens_total)
