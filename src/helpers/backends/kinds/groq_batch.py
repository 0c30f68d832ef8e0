"""Groq's Batch API."""

from helpers.backends.hosted import Batched


def create(concurrency: int) -> Batched:
    return Batched("groq", concurrency)
