"""What a provider's error means: wait and ask again, keep it as a reply, or stop the run."""

import contextlib
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Self

from biasbook.backends.records import REJECTED, Reply
from biasbook.backends.secrets import one_line

UNREACHABLE, TIMED_OUT, GARBLED = 0, 408, 502
PASSING = {UNREACHABLE, TIMED_OUT, 409, 429, 498}  # 498: Groq's flex tier is full
LONGEST_WAIT = 900  # seconds; a longer Retry-After is a daily limit
QUOTA = {
    "insufficient_quota",
    "credit_balance_exhausted",
    "billing_hard_limit_reached",
    "organization_usage_limit_exceeded",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
}
OVERLONG = {"context_length_exceeded", "exceed_context_size_error"}
# vLLM and Anthropic give no code for it
OVERLONG_WORDS = re.compile(r"maximum (?:context|model) length|context (?:length|size|window)|prompt is too long", re.I)
NO_JSON_MODE = re.compile(r"response_format|json_object|json mode", re.I)
FILTERED = {"content_filter", "content_policy_violation", "invalid_prompt"}
MORE_CONTEXT = (
    "Raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp, "
    "--max-model-len for vLLM), or leave out the longest essays."
)


@dataclass
class ProviderError(Exception):
    """One failed call, in the same form for every provider."""

    status: int
    message: str
    codes: frozenset[str] = frozenset()  # the error's type and code
    failed_generation: str = ""
    retry_after: float = 0

    @classmethod
    def read(cls, status: int, body: Any, headers: Mapping[str, str] | None = None) -> Self:
        """From a body that is `{"error": {...}}`, the error alone, plain text or nothing."""
        error = body.get("error") or body if isinstance(body, dict) else body
        if not isinstance(error, dict):
            error = {"message": error or "no message"}
        if status == 200:  # some gateways put the real status in the body
            code = str(error.get("code"))
            status = int(code) if code.isdigit() else 400 if error.get("type") == "invalid_request_error" else GARBLED
        return cls(
            status,
            one_line(str(error.get("message") or error), 4000),
            frozenset(str(error.get(name)) for name in ("type", "code")),
            str(error.get("failed_generation") or ""),
            _retry_after(headers or {}),
        )

    def as_reply(self, model: str) -> Reply | None:
        """The reply, where the request was sound and the model's answer was at fault."""
        if "json_validate_failed" in self.codes:
            if self.failed_generation.startswith("max completion tokens reached"):
                return Reply("", model, "length")
            return Reply(self.failed_generation, model, "json_validate_failed")
        if rejected := self.codes.intersection(REJECTED):  # what it generated is reasoning or a call, not feedback
            return Reply("", model, min(rejected))
        if self.codes & FILTERED:
            return Reply("", model, "content_filter", refusal=self.message)
        return None

    def remedy(self, key_variable: str, provider: str = "BACKEND") -> str:
        """What the user must change, or "" if asking again may help."""
        if self.codes & QUOTA:
            return "The account's quota or credit is used up. Add credit or raise its limit."
        if "token_limit_exceeded" in self.codes:
            return "The account's queue of batches stays full. Run this again when its other batches have ended."
        if self.status == 413 or (self.status == 429 and self._exceeds_limit_alone()):
            return (
                "This one request passes the account's limit on tokens, so waiting cannot help. "
                "Lower the cap on a reply's tokens, or raise the account's limit."
            )
        if self.codes & OVERLONG or (self.status in (400, 422) and OVERLONG_WORDS.search(self.message)):
            return f"The prompt does not fit the model's context. {MORE_CONTEXT}"
        if self.status in (400, 422) and NO_JSON_MODE.search(self.message):
            return (
                "The server has no such JSON mode, and the prompt asks for JSON without it. "
                f"Set request_options={provider}:response_format=null."
            )
        if self.retry_after > LONGEST_WAIT:
            return f"The provider asks for a wait of {self.retry_after / 60:,.0f} minutes."
        if self.status in PASSING or self.status >= 500:
            return ""
        if self.status in (401, 403):
            return f"Check the key in {key_variable}, and that it may use this model."
        if self.status in (200, 404):  # 200: a web page where JSON was due
            return "Check the model's name (providers retire models) and the server's address."
        return "Every request would fail like this. Change the model, the temperature or the request options."

    def _exceeds_limit_alone(self) -> bool:
        sizes = re.search(r"Limit (\d+).*?Requested (\d+)", self.message)
        return "request too large" in self.message.lower() or bool(sizes and int(sizes[2]) > int(sizes[1]))


def _retry_after(headers: Mapping[str, str]) -> float:
    """Seconds. The headers are hints: they may be absent, a date, negative or nonsense."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with contextlib.suppress(ValueError):
            return max(0, float(headers.get(name, "")) * unit)
    with contextlib.suppress(ValueError):
        return max(0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return 0
