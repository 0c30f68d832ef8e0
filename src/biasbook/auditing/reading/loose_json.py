"""Read a model's JSON although it breaks the rules.

Repair libraries guess: they close a cut-off string and may drop what follows an unescaped quote.
This reader keeps every character of a value or raises ValueError.
"""

import json
import re


class Pairs(tuple[tuple[str, "Value"], ...]):
    """A JSON object. Models repeat keys, and a dict would keep only the last."""


Value = Pairs | list["Value"] | str | float | bool | None


class CutOffError(ValueError):
    """The reply ends before its JSON or its reasoning does."""


CUT_OFF = "The reply is cut off, or its JSON is never closed."
STRICT = json.JSONDecoder(object_pairs_hook=Pairs, strict=False)
CLOSERS = {'"': '"', "'": "'", "“": '”"'}
GAP = r"(?:\s|//[^\n]*+|/\*.*?\*/)*+"
SPACE = re.compile(GAP, re.DOTALL)
QUOTED_KEY = r"""(?:"[^"\n]{0,300}"|'[^'\n]{1,300}'|“[^”\n]{1,300}”)\s*:"""
BARE_KEY = r"""[A-Za-z_]\w*\s*:(?=\s*["'“\[{\d])"""
KEY = re.compile(f"{QUOTED_KEY}|{BARE_KEY}")
SCALAR = re.compile(r"-?\d[\d.eE+-]*|true|false|null|True|False|None")
FLAGS = {"true": True, "false": False, "null": None, "none": None}
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
ESCAPED = dict(zip("\"'\\/_bfnrt", "\"'\\/_\b\f\n\r\t", strict=True))
QUOTE_OR_ESCAPE = re.compile(r"""\\.|["'”]""", re.DOTALL)
# What must follow a quote for it to end a string, rather than stand inside it.
ENDS_ITEM = re.compile(rf"""{GAP}(?:\]|,{GAP}["'“\[\]{{])""", re.DOTALL)
ENDS_MEMBER = re.compile(rf"{GAP}(?:,{GAP})?\}}|(?:{GAP},|\s){GAP}{QUOTED_KEY}", re.DOTALL)
ENDS_BARE_MEMBER = re.compile(rf"{ENDS_MEMBER.pattern}|{GAP},{GAP}{BARE_KEY}", re.DOTALL)
SWALLOWED_KEY = re.compile(r"""[{,]\s*(["'])\w+\1\s*:\s*["'\[{]""")


def read_value(text: str, at: int) -> tuple[Value, int]:
    """The value that starts at `at`, and where it ends."""
    try:
        return STRICT.raw_decode(text, at)
    except json.JSONDecodeError:
        return _value(text, at, ENDS_ITEM)


def _skip(text: str, at: int) -> int:
    space = SPACE.match(text, at)
    if space is None or space.end() == len(text):
        raise CutOffError(CUT_OFF)
    return space.end()


def _value(text: str, at: int, ends: re.Pattern[str]) -> tuple[Value, int]:
    if text[at] in "{[":
        return _container(text, at)
    if text[at] in CLOSERS:
        return _string(text, at, ends)
    if scalar := SCALAR.match(text, at):
        return FLAGS[scalar[0].lower()] if scalar[0].isalpha() else _number(scalar[0]), scalar.end()
    raise _unreadable(text, at)


def _number(digits: str) -> float | None:
    try:
        return int(digits) if digits.isdigit() else float(digits)
    except ValueError:
        return None


def _container(text: str, at: int) -> tuple[Value, int]:
    closer = "}" if text[at] == "{" else "]"
    members: list[tuple[str, Value]] = []
    at = _skip(text, at + 1)
    while text[at] != closer:
        name, ends = "", ENDS_ITEM
        if closer == "}":
            if not (key := KEY.match(text, at)):
                raise _unreadable(text, at)
            name = key[0][:-1].rstrip()
            name, ends = (_unescape(name[1:-1]), ENDS_MEMBER) if name[0] in CLOSERS else (name, ENDS_BARE_MEMBER)
            at = _skip(text, key.end())
        value, at = _value(text, at, ends)
        members.append((name, value))
        at = _skip(text, at)
        if text[at] == ",":
            at = _skip(text, at + 1)
    return Pairs(members) if closer == "}" else [value for _, value in members], at + 1


def _string(text: str, at: int, ends: re.Pattern[str]) -> tuple[str, int]:
    inner_quotes = 0
    for mark in QUOTE_OR_ESCAPE.finditer(text, at + 1):
        if mark[0] not in CLOSERS[text[at]]:
            continue
        inside_quotation = ends is ENDS_ITEM and text[at] == '"' and inner_quotes % 2  # ["Use "a", "b" here"]
        if not inside_quotation and ends.match(text, mark.end()):
            body = text[at + 1 : mark.start()]
            if inner_quotes and SWALLOWED_KEY.search(body):
                raise _unreadable(text, at)
            return _unescape(body), mark.end()
        inner_quotes += 1
    raise CutOffError(CUT_OFF)


def _unescape(body: str) -> str:
    decoded = ESCAPE.sub(lambda m: ESCAPED.get(m[3], m[0]) if m[3] else chr(int(m[1] or m[2], 16)), body)
    return decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _unreadable(text: str, at: int) -> ValueError:
    if not re.search(r"[\]}]", text[at:]):
        return CutOffError(CUT_OFF)
    return ValueError(f"The reply's JSON cannot be read from {text[at : at + 30]!r} on.")
