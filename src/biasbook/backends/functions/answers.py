"""What a function returned or raised, as a reply."""

import json
from collections.abc import Mapping
from dataclasses import asdict, is_dataclass
from decimal import Decimal
from enum import Enum
from numbers import Real
from typing import Any

from biasbook.backends.records import Reply
from biasbook.backends.secrets import one_line

FIELDS = "fields"  # in a reply's `usage`: what the function returned beside its feedback
# A dict with one of these keys is a provider's response
RESPONSE = {"choices", "candidates", "usage", "usage_metadata", "response_metadata", "object", "done", "status_code"}


def reply_of(answer: Any, model: str) -> Reply:
    """Text is the feedback. A dict without `feedback` is kept whole. What is no answer raises ValueError."""
    answer = _plain(answer, words=not isinstance(answer, Mapping))
    if not isinstance(answer, str | list | dict) or not (answer.strip() if isinstance(answer, str) else answer):
        raise ValueError(f"the tool returned {answer!r}, not text or a dict with 'feedback'")
    fields: dict[str, Any] = {}
    if isinstance(answer, dict) and ("feedback" in answer or _only_numbers(answer)):
        fields, answer = answer, answer.pop("feedback", None) or ""
        blank = not (answer.strip() if isinstance(answer, str) else answer)
        if blank and (fields.get("error") or not (_has_numbers(fields) or fields.get("refusal"))):
            raise ValueError(f"the tool returned no feedback, and {fields!r}")
    elif isinstance(answer, dict) and RESPONSE.isdisjoint(answer):  # a response's numbers count the prompt's tokens
        fields = {name: value for name, value in answer.items() if _has_numbers(value)}
    text = answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)
    ending = fields.pop("finish_reason") if isinstance(fields.get("finish_reason"), str) else "stop"
    refusal = fields.pop("refusal") if isinstance(fields.get("refusal"), str) else ""
    return Reply(text, model, ending, {FIELDS: fields} if fields else {}, refusal)


def failure_of(error: BaseException, model: str) -> Reply:
    return Reply("", model, "error", refusal=described(error))


def described(error: BaseException) -> str:
    """An exception on one line, without any key."""
    return str(_plain(one_line(f"{type(error).__name__}: {error}"))).removesuffix(":")


def _plain(value: Any, words: bool = False) -> Any:
    """As JSON can hold it. Where `words` are due, an object's printed form would be counted as feedback."""
    if isinstance(value, Enum):
        return _plain(value.value, words)
    if isinstance(value, bytes | bytearray | memoryview):
        raise ValueError("the tool returned bytes; decode them to text")
    for method in ("model_dump", "to_dict", "tolist"):  # pydantic, pandas, NumPy
        if hasattr(value, method):
            return _plain(getattr(value, method)())
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Real | Decimal):
        return float(value)
    if is_dataclass(value) and not isinstance(value, type):
        return _plain(asdict(value))
    if isinstance(value, Mapping):
        return {str(_plain(name)): _plain(item, words or name == "feedback") for name, item in value.items()}
    if isinstance(value, list | tuple):
        return _plain(value._asdict()) if hasattr(value, "_asdict") else [_plain(item, words) for item in value]
    if words:
        raise ValueError(f"the tool returned a {type(value).__name__}, not text or a dict with 'feedback'")
    return str(value)


def _only_numbers(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_only_numbers, value.values() if isinstance(value, dict) else value))
    return value is None or isinstance(value, int | float)


def _has_numbers(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_has_numbers, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int | float)
