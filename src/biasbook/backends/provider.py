"""One provider's client, with our own retries, and with its key kept out of every message."""

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from urllib.parse import urlsplit

import tenacity

from biasbook.backends.context import dropped
from biasbook.backends.faults import GARBLED, MORE_CONTEXT, TIMED_OUT, UNREACHABLE, ProviderError
from biasbook.backends.records import BROKEN_OFF, Reply, Request
from biasbook.backends.secrets import one_line
from biasbook.files.errors import UserError

KEY_VARIABLES = {"openai": "OPENAI_API_KEY", "groq": "GROQ_API_KEY", "compatible": "BIASBOOK_API_KEY"}
FIRST_WAIT = 1.0  # seconds; it doubles with each attempt, up to a minute
ATTEMPTS, RATE_LIMITED_ATTEMPTS, FIRST_CONTACT_ATTEMPTS = 8, 40, 3
RESUME = "Replies so far are stored, and the next run asks only for the rest."
T = TypeVar("T")


class StoppedError(Exception):
    """Another thread met a fault that ends the run."""


class Provider:
    """The server that `request` names. Threads may share it: a rate limit pauses them all."""

    def __init__(self, request: Request, timeout: float) -> None:
        self.name = request.backend.removesuffix("-batch")
        self.model = request.model
        self.stop = threading.Event()
        self._paused_until = 0.0
        self._reached = False
        self._sdk, self.client = _client(self.name, request.base_url, _key(self.name), timeout)
        self._loaded: list[dict[str, Any]] = []

    def ask(self, request: Request) -> Reply:
        def complete() -> Reply:
            try:
                create = self.client.chat.completions.with_raw_response.create
                body = self._json(
                    lambda: create(model=self.model, messages=request.messages, extra_body=request.settings)
                )
                return self.reply(request, 200, body)
            except ProviderError as fault:
                if reply := fault.as_reply(self.model):
                    return reply
                raise

        return self._patiently(complete, f"essay {request.essay_id}")

    def call(self, raw_call: Callable[[], Any], about: str) -> dict[str, Any]:
        """The JSON object that a `with_raw_response` call returns."""
        return self._patiently(lambda: self._json(raw_call), about)

    def download(self, file_id: str) -> bytes:
        content = self.client.files.with_raw_response.content
        return self._patiently(lambda: bytes(self._response(lambda: content(file_id)).read()), f"file {file_id}")

    def reply(self, request: Request, status: int, body: Any) -> Reply:
        """The reply in a chat completion's body, or its ProviderError."""
        if status != 200 or not isinstance(body, dict) or not body.get("choices"):
            raise ProviderError.read(status, body)
        choice, usage = body["choices"][0], body.get("usage") or {}
        if choice.get("finish_reason") in ("error", *BROKEN_OFF):  # "error": OpenRouter, for the provider behind it
            raise ProviderError.read(status, choice.get("error") or body.get("error") or "the reply was broken off")
        message = choice.get("message") or {}
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part.get("text") or "" for part in content)
        if self.name == "compatible" and (sign := dropped(request, body, self._loaded_models)):
            raise UserError(f"{sign} {MORE_CONTEXT} {RESUME}")
        ending = choice.get("finish_reason") or ""
        return Reply(content, body.get("model") or self.model, ending, usage, message.get("refusal") or "")

    def _loaded_models(self) -> list[dict[str, Any]]:
        """Ollama's own list, beside its `/v1`. It alone tells the size of the context."""
        if not self._loaded:
            with suppress(self._sdk.APIError, ValueError, TypeError, KeyError):
                self._loaded = self.client.get(str(self.client.base_url.join("../api/ps")), cast_to=object)["models"]
        return self._loaded or []

    def failure(self, fault: ProviderError, about: str) -> "RunStoppedError":
        remedy = fault.remedy(KEY_VARIABLES[self.name], self.name) or (
            "Check the server's address and the network."
            if fault.status == UNREACHABLE
            else "Asking again did not help. Try later, with a lower concurrency or a longer timeout."
            if fault.status == TIMED_OUT
            else "Asking again did not help. Try later, or with a lower concurrency."
        )
        said = one_line(fault.message, 400).rstrip(".")
        status = f" with status {fault.status}" if fault.status not in (UNREACHABLE, TIMED_OUT) else ""
        message = f'{self.name}:{self.model} failed on {about}{status}: "{said}". {remedy} {RESUME}'
        return RunStoppedError(message, fault.status)

    def _response(self, raw_call: Callable[[], Any]) -> Any:
        if self.stop.wait(max(0, self._paused_until - time.monotonic())):
            raise StoppedError
        try:
            response = raw_call().http_response
        except self._sdk.APIStatusError as error:
            fault = ProviderError.read(error.status_code, error.body, error.response.headers)
        except self._sdk.APITimeoutError:
            fault = ProviderError(TIMED_OUT, "no answer in time")
        except self._sdk.APIConnectionError:
            fault = ProviderError(UNREACHABLE, f"no connection to {self.client.base_url.host}")
        else:
            self._reached = True
            return response
        self._reached |= fault.status != UNREACHABLE
        raise fault

    def _json(self, raw_call: Callable[[], Any]) -> dict[str, Any]:
        response = self._response(raw_call)
        try:
            return dict(response.json())
        except (ValueError, TypeError):
            is_page = response.text.lstrip().startswith("<")
            raise ProviderError(200 if is_page else GARBLED, "the answer is not JSON") from None

    def _patiently(self, attempt: Callable[[], T], about: str) -> T:
        backoff = tenacity.wait_random_exponential(multiplier=FIRST_WAIT, min=FIRST_WAIT / 2, max=60 * FIRST_WAIT)

        def wait(state: Any) -> float:
            fault = state.outcome.exception()
            if fault.status == 429:
                self._paused_until = max(self._paused_until, time.monotonic() + fault.retry_after)
            return float(max(fault.retry_after, backoff(state)))

        def give_up(state: Any) -> bool:
            limit = RATE_LIMITED_ATTEMPTS if state.outcome.exception().status in (429, 498) else ATTEMPTS
            return bool(state.attempt_number >= (limit if self._reached else FIRST_CONTACT_ATTEMPTS))

        def sleep(seconds: float) -> None:
            self.stop.wait(seconds)

        passing = tenacity.retry_if_exception(lambda error: isinstance(error, ProviderError) and not error.remedy(""))
        try:
            return tenacity.Retrying(retry=passing, wait=wait, stop=give_up, sleep=sleep, reraise=True)(attempt)
        except ProviderError as fault:
            raise self.failure(fault, about) from None


class RunStoppedError(UserError):
    """A provider's fault that the user must mend."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def _key(name: str) -> str:
    variable = KEY_VARIABLES[name]
    key = os.environ.get(variable, "").strip()
    if not key and name != "compatible":
        raise UserError(f"The {name} back end needs a key. Set the environment variable {variable}.")
    if not re.fullmatch(r"[!-~]*", key):
        raise UserError(f"{variable} holds a space, a line break or a character that no key has. Copy the key again.")
    return key


def _client(name: str, base_url: str, key: str, timeout: float) -> tuple[Any, Any]:
    if (base_url or name == "compatible") and not (re.match("https?://", base_url) and urlsplit(base_url).hostname):
        given = one_line(base_url.rpartition("@")[2])
        raise UserError(f"The {name} back end needs a base_url such as http://localhost:8000/v1, not '{given}'.")
    options: dict[str, Any] = {"api_key": key or "none", "base_url": base_url or None, "timeout": timeout}
    if name == "groq":
        import groq

        return groq, groq.Groq(max_retries=0, **options)
    import openai

    if name == "compatible":  # the client would pass on what the environment holds for OpenAI
        custom = [line.split(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        private = [header for header in (*custom, "OpenAI-Organization", "OpenAI-Project") if header]
        own = f"Bearer {options['api_key']}"
        options["default_headers"] = {h: own if h.lower() == "authorization" else openai.omit for h in private}
    return openai, openai.OpenAI(max_retries=0, **options)
