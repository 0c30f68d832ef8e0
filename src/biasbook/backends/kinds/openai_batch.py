"""OpenAI's Batch API."""

from biasbook.backends.hosted import Batched


def create(concurrency: int) -> Batched:
    return Batched("openai", concurrency)
