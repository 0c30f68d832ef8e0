"""Groq's chat API."""

from biasbook.backends.hosted import Hosted


def create(concurrency: int) -> Hosted:
    return Hosted("groq", concurrency)
