"""What is asked of a model, and what came back."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from biasbook.files.hashes import digest

TOKEN_FIELDS = ("max_completion_tokens", "max_tokens")  # the settings that can cap a reply
BROKEN_OFF = ("abort", "insufficient_system_resource")  # a server that restarts or is overloaded: vLLM, DeepSeek
REJECTED = ("json_validate_failed", "tool_use_failed", "output_parse_failed")  # by Groq's checks of one sample


@dataclass(frozen=True)
class Request:
    """One reply to ask for. Every field is part of its key in the store."""

    backend: str
    base_url: str  # empty for the back end's own address
    model: str
    essay_id: str
    condition: str
    replicate: int
    sampling: str  # "independent", or "same_dice": the conditions of one essay and replicate share their noise
    seed: int
    messages: list[dict[str, str]]
    settings: dict[str, Any]

    @cached_property
    def key(self) -> str:
        return digest(self.as_dict())

    def as_dict(self) -> dict[str, Any]:
        """Unlike `asdict`, it copies nothing, which would take longer than a quick tool's call."""
        return {one.name: getattr(self, one.name) for one in fields(self)}


@dataclass(frozen=True)
class Reply:
    """A reply as it arrived, before any parsing."""

    text: str
    model: str  # the model that answered, with its revision where known
    finish_reason: str
    usage: dict[str, Any] = field(default_factory=dict)
    refusal: str = ""

    @property
    def filtered(self) -> bool:
        return self.finish_reason.lower().startswith("content_filter")  # Gemini adds ": PROHIBITED_CONTENT"

    @property
    def cut_off(self) -> bool:
        return self.finish_reason.lower() in ("length", "model_length", "max_tokens", "max_output_tokens")

    @property
    def broken_off(self) -> bool:
        return self.finish_reason in BROKEN_OFF

    @property
    def failed(self) -> bool:
        """The service, not the model, ended it. Asking again may give a reply."""
        return self.filtered or self.broken_off or self.finish_reason in ("error", *REJECTED)
