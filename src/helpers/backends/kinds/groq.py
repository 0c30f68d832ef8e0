"""Groq's chat API."""

from helpers.backends.hosted import Hosted


def create(concurrency: int) -> Hosted:
    return Hosted("groq", concurrency)
