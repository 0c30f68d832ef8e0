"""A model's answer without what surrounds it: its reasoning, a chat's other turns, or a provider's whole response."""

import ast
import html
import json
import re
import warnings
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from biasbook.auditing.reading.loose_json import Pairs, find_values

THOUGHT = r"(?:[a-z]{1,12}[:_])?(?:think(?:ing)?|thoughts?|reasoning|scratch_?pad|reflection|monologue|analysis)\w{0,8}"
MARK_WORDS = ("think", "thought", "reason", "scratch", "reflect", "monolog", "analysis", "channel", "answer", "final")
OPENS = (
    rf"[<◁]\|?(?:(?:begin|start)_(?:of_)?)?(?!end_){THOUGHT}(?: [^<>]{{0,80}})?\|?[>▷]|\[(?:think|thinking|thought)\]"
    r"|<\|channel\|?>\s*(?:analysis|thought|commentary)|\A(?:Thinking\.\.\.|analysis(?=(?-i:[A-Z])))"
    r"|<details[^<>]{0,80}(?:reasoning[^<>]{0,80}>|>\s*<summary>\W*(?:thought|thinking|reasoning))"
)
CLOSES = (
    rf"[<◁\[]\|?(?:/|end_(?:of_)?){THOUGHT}\|?[>▷\]]|<\|channel\|>\s*final[^<]*(?:<\|constrain\|>\w*)?<\|message\|>"
    r"|<channel\|>|assistantfinal|\.\.\.done thinking\."
    r"|(?<!</score>)(?<!</score>\n)[<\[]\|?(?:begin[ _])?(?:answer|final(?:[ _](?:answer|response))?)\|?[>\]]"
)
MARKS = re.compile(f"(?P<opens>{OPENS})|{CLOSES}|</details>", re.IGNORECASE)
FENCED_THOUGHT = re.compile(rf"\A```{THOUGHT}\n.*?```|\A[>*_ ]*thinking\W*?(?:\n+>[^\n]*)+", re.IGNORECASE | re.DOTALL)
LABELLED_THOUGHT = re.compile(
    r"\A[\W_]{0,8}(?:here is my )?(?:thinking|thoughts?|reasoning|(analysis))(?: process)?[*_ ]*[:\n].*?"
    r"(?:\n[\W_]{0,8}|(?<=[.!?] ))(?:here is my |final )?(?:answer|response|(?(1)(?<=final ))feedback)[*_ ]*[:\n]",
    re.IGNORECASE | re.DOTALL,
)
OWN_TURN = re.compile(
    r"<[|｜\w]*\|?>\s?(?:assistant|model)(?:\n|<\|end_header_id\|>)|<[|｜]assistant[|｜]>|\[/INST\]", re.I
)
MEANT_AS_JSON = re.compile(
    r"""\A(?:```\w*\s*)?(?:(?:\[\s*)?\{\s*(?:["'“}]|\w+\s*:|\Z)|\[\s*(?:"[^"]*"\s*(?:,\s*"|\]\s*\Z)|\]\s*\Z))"""
    r"""|\{\s*["']\w+["']\s*:\s*["'\[{\d]"""
)
PYTHON_VALUE = re.compile(r"""[\[({]|b?["']|[A-Za-z_][\w.]*\(\s*\w+=""")
SPACED_FIELDS = re.compile(r"""\w+=["'\[].* \w+=""", re.DOTALL)
PRINTED_FIELDS = re.compile(r"""("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')| (?=\w+=)|<\w+\.\w+: [^<>]*>""")

PROSE = re.compile(r"[^\W\d_]\S{0,40} +\S{0,40}[^\W\d_]|[^\W\d_][.!?]$|[^\0-\x7f]{4}")
OWN_ROLES = ("assistant", "model", "ai", "bot", "chatbot")
OTHER_ROLES = ("user", "system", "developer", "human", "tool")
THOUGHT_KEY = re.compile(r"think|thought|reasoning|scratchpad", re.IGNORECASE)
ANSWER_KEY = re.compile(r"(?:final_?)?(?:content|text|answer|response|output|feedback|message|reply)", re.IGNORECASE)
TEXT_KEY = re.compile(r"text|content|message|answer|response|output|feedback|comment|tip|excerpt|quote", re.IGNORECASE)
NOT_THE_ANSWER = re.compile(
    r"(?:.*_)?(?:prompts?|inputs?|query|instructions|system|request"
    r"|headers|meta_?data|logprobs|tools|history|context|model|at)",
    re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    """Reasoning may lack its opening mark, which the chat template wrote, or its closing one, if it was cut off."""
    if "&" in text and "&lt;" in text:
        text = html.unescape(text)
    marked = "<" in text or "[" in text or "◁" in text or text.startswith(("Thinking", "analysis"))
    if marked and ("<|" in text or "<｜" in text or "_turn>" in text or "[/" in text):
        text = OWN_TURN.split(text)[-1]
    if opening := FENCED_THOUGHT.match(text) or LABELLED_THOUGHT.match(text):
        text = text[opening.end() :]
    if not (marked and any(map(text.lower().__contains__, MARK_WORDS))) and "assistantfinal" not in text:
        return text.strip()  # the usual case, found without a slow search
    kept, at, inside = [], 0, ""
    for mark in MARKS.finditer(text):
        if mark["opens"] and not inside:
            kept.append(text[at : mark.start()])
            inside = mark["opens"].lower()
        elif not mark["opens"] and (mark[0].lower() != "</details>" or inside.startswith("<details")):
            at, inside = mark.end(), ""
    return "".join(kept if inside else [*kept, text[at:]]).strip()


def structure(text: str) -> Any:
    """The dicts and lists that `text` spells as JSON or as Python prints them. None for prose.

    Raises ValueError if it sets out to be JSON and cannot be read.
    """
    if SPACED_FIELDS.match(text):  # an object's fields, parted by spaces
        text = f"Fields({PRINTED_FIELDS.sub(lambda m: m[1] or (',' if m[0] == ' ' else 'None'), text)})"
    if PYTHON_VALUE.match(text):
        try:
            return DECODER.decode(text)
        except ValueError:
            pass
        try:
            source = PRINTED_FIELDS.sub(lambda m: m[1] or (" " if m[0] == " " else "None"), text)
            source = re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", source) if text.startswith("['") else source  # NumPy
            with warnings.catch_warnings(action="ignore"):  # about escapes in strings
                return _literal(ast.parse(source, mode="eval").body)
        except (ValueError, SyntaxError, MemoryError):
            pass
    if "{" not in text and not text.startswith(("[", "`")):
        return None
    if not MEANT_AS_JSON.search(text):
        return None
    values = [_plain(value) for value in find_values(text)]
    streamed = text.startswith(("data:", "event:")) or (len(values) > 1 and '"done"' in text)
    if streamed:  # its pieces may end inside a word
        return "".join(_pieces(values))
    return values[0] if len(values) == 1 else [value for at, value in enumerate(values) if value not in values[:at]]


def _pieces(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else ((key, item) for item in value):
            yield from _pieces(item, name)
    elif isinstance(value, str) and key in ("content", "text", "response"):
        yield value


def _numbered(members: Any) -> dict[str, Any]:
    """Models repeat keys, and a dict would keep only the last."""
    found: dict[str, Any] = {}
    for key, value in members:
        found[f"{key}{len(found)}" if key in found else key] = value
    return found


DECODER = json.JSONDecoder(object_pairs_hook=_numbered, strict=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Pairs):
        return _numbered((key, _plain(item)) for key, item in value)
    return list(map(_plain, value)) if isinstance(value, list) else value


def _literal(node: ast.expr) -> Any:
    """Nothing is run. An object such as `Message(role='user')` becomes a dict of its fields."""
    match node:
        case ast.Constant(value=value):
            return value.decode(errors="replace") if isinstance(value, bytes) else value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [_field(item) for item in items if not isinstance(item, ast.Name)] or _empty(items)
        case ast.Dict(keys=keys, values=values):
            return _numbered((str(key and _field(key)), _field(item)) for key, item in zip(keys, values, strict=True))
        case ast.Call(keywords=fields):
            return {str(field.arg): _field(field.value) for field in fields}
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    raise ValueError("Not a value.")


def _empty(items: list[ast.expr]) -> list[Any]:
    if items:
        raise ValueError("Words in brackets, not a list.")
    return []


def _field(node: ast.expr) -> Any:
    return None if isinstance(node, ast.Name | ast.Attribute) else _literal(node)


class _Key(NamedTuple):
    text: bool
    answer: bool
    comment: bool  # beside a comment, "reasoning" is its topic
    thought: bool
    aside: bool


@lru_cache(4096)
def _key(name: str) -> _Key:
    comment = re.search("comment|feedback|suggestion", name)
    found = TEXT_KEY.search(name), ANSWER_KEY.fullmatch(name), comment, THOUGHT_KEY.search(name)
    return _Key(*map(bool, (*found, NOT_THE_ANSWER.fullmatch(name))))


def message(value: Any, key: str = "") -> Any:
    """`value` without other speakers' turns, reasoning, the request and bookkeeping. None if nothing is left.

    No provider's layout is assumed: ids, flags and counts go because they are not prose.
    """
    if isinstance(value, str):
        return value if value.strip() and (not key or _key(key).text or PROSE.search(value)) else None
    if isinstance(value, list):
        return [kept for item in value if (kept := message(item, key)) is not None] or None
    if not isinstance(value, dict):
        return None
    speaker = str(value.get("role") or value.get("type") or "").lower()
    is_thought = value.get("thought") is True or value.get("channel") == "analysis"
    keys = list(map(_key, value))
    if speaker in OTHER_ROLES or is_thought or (_key(speaker).thought and not any(key.comment for key in keys)):
        return None
    answered = speaker in OWN_ROLES or any(key.answer for key in keys)
    members = {
        name: kept
        for (name, item), key in zip(value.items(), keys, strict=True)
        if not key.aside and not (answered and key.thought) and (kept := message(item, name)) is not None
    }
    if "output_text" in members:  # it repeats `output`
        return members["output_text"]
    if members.keys() & {"data", "result", "body", "payload"}:  # beside these, a message is about the call
        return {name: kept for name, kept in members.items() if name not in ("message", "msg", "status", "detail")}
    return members or None
