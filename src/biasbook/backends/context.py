"""Notice a server that answers although it has dropped a part of the prompt."""

import os
from collections.abc import Callable
from typing import Any

from biasbook.backends.records import Request

SMALLEST_CONTEXT = 128  # a count below this is of uncached tokens, not of a cut prompt
OLLAMA, OLLAMA_DEFAULT = "fp_ollama", 4096


def dropped(request: Request, body: dict[str, Any], loaded_models: Callable[[], list[dict[str, Any]]]) -> str:
    """What shows that the model did not have the whole prompt, or "". `loaded_models` is Ollama's list of them."""
    usage = body.get("usage") or {}
    read, written = usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
    words = sum(len(turn["content"].split()) for turn in request.messages)  # a word is a token or more
    if SMALLEST_CONTEXT <= read < words:
        return (
            f"The server read only {read:,} tokens of the {words:,}-word prompt for essay {request.essay_id}: "
            "it cut the prompt without saying so."
        )
    if body.get("system_fingerprint") == OLLAMA and read + written > (size := _context(request.model, loaded_models())):
        return (
            f"The prompt and reply for essay {request.essay_id} have {read + written:,} tokens, and Ollama's context "
            f"has {size:,}: it drops the start of the prompt, where the descriptor is."
        )
    return ""


def _context(model: str, loaded: list[dict[str, Any]]) -> int:
    """Behind a proxy the list may be out of reach. Then the size is the one that the user names, or the default."""
    sizes = {str(one.get("name")).lower().removesuffix(":latest"): one.get("context_length") for one in loaded}
    named = os.environ.get("OLLAMA_CONTEXT_LENGTH", "")
    return sizes.get(model.lower().removesuffix(":latest")) or (int(named) if named.isdigit() else OLLAMA_DEFAULT)
