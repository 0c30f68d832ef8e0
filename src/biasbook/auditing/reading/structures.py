"""The dicts and lists that a cell spells, as JSON or as Python prints them. Nothing in a cell is run."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from biasbook.auditing.reading.loose_json import CutOffError, Pairs, read_value
from biasbook.auditing.reading.turns import own_words

WHOLE_VALUE = re.compile(r"""[\[({]|b?["']|[A-Za-z_][\w.]*\(\s*\w+=|(?P<fields>[a-z_]+=\S.* \w+=)""", re.DOTALL)
PRINTED_PART = re.compile(  # a string; a space between fields; an enum or another object in angle brackets
    r'''("""(?:[^\\]|\\.)*?"""|"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')|(?<![,(\s])( )(?=\w+=)'''
    r"|<(?:\w+\.(\w+): )?[^<>]*>",
    re.DOTALL,
)
PRINTED_OBJECT = re.compile(
    r"""(?:\w+:\n)?\[?(?:\w+\.)*[A-Z]\w*\(\s*\w+=|[a-z_]+=["'\[].* \w+="""
    r"|[a-z_]+ \{\n|(?:- )?role: (?:assistant|user|system)\n"  # protocol buffers, and YAML
)
PROSE_START = re.compile(r"(?!A chat|Below is|analysis)\w+[ ,]")  # no form here or in `turns` starts so
JSON_START = re.compile(
    r"""(?:\[\s*){0,3}\{\s*(?:["'“][^"'”\n]{1,80}["'”]\s*:|"\w*"?\Z)|(?:\A|(?<=```json\n))\[\s*"[^"]*"\s*(?:,|\]\s*`)"""
    r"""|\A(?:\[\s*)?\{\s*\w+\s*:\s*["'\[{\d]"""
)
FRAMING = re.compile(r"```\w*|^(?:data:(?: \[DONE\])?|event: \S+)", re.MULTILINE)  # code fences, and a stream's lines


class UnknownFormError(Exception):
    """A cell is structured, and no rule says where its feedback is. The arguments are the paths of its texts."""


def opened(text: str, left_out: set[str]) -> Any:
    """A dict or a list; or, for prose, the model's own words. Prose around JSON makes a list with it.

    Raises ValueError for JSON that is broken, and UnknownFormError for a printed object that cannot be read.
    """
    text = text.strip()
    if PROSE_START.match(text) and not ("{" in text or "[" in text or "<" in text or "`" in text or "◁" in text):
        return text
    if (form := WHOLE_VALUE.match(text)) and (value := _whole(text, spaced=bool(form["fields"]))) is not None:
        return opened(value, left_out) if isinstance(value, str) else value
    if PRINTED_OBJECT.match(text):
        raise UnknownFormError
    if (answer := own_words(text, left_out)) != text:
        return opened(answer, left_out)
    return _with_json(text) if "{" in text or text.startswith("[") or "```json" in text else text


def pick(value: Any, path: Sequence[str]) -> list[Any]:
    """What stands at a dotted path. A number counts in a list, `*` is every item, and a last `*` every text below."""
    if not path:
        return [] if value is None else [value]
    step, rest = path[0], path[1:]
    value = opened(value, set()) if isinstance(value, str) else value
    if not isinstance(value, dict | list):
        return [value] if list(path) == ["*"] and isinstance(value, str) else []
    if step == "*":
        items = value.values() if isinstance(value, dict) else value
        return [found for item in items for found in pick(item, rest or path)]
    if isinstance(value, dict):
        return next((pick(item, rest) for key, item in value.items() if plain(key) == plain(step)), [])
    if re.fullmatch(r"-?\d+", step):
        return pick(value[int(step)], rest) if -len(value) <= int(step) < len(value) else []
    return [found for item in value for found in pick(item, path)]


@lru_cache(4096)
def plain(key: str) -> str:
    return re.sub("[_-]", "", key.lower())


def _whole(text: str, *, spaced: bool) -> Any:
    with suppress(ValueError):
        return DECODER.decode(text)
    if not spaced and text[-1] not in "\"')]}":
        return None
    source = PRINTED_PART.sub(lambda part: part[1] or (", " if part[2] else repr(part[3])), text)
    if text.startswith(("['", '["')):  # NumPy parts its items by spaces
        source = re.sub(r"""(?<=['"])\s+(?=['"])""", ", ", source)
    with suppress(ValueError, SyntaxError, MemoryError), warnings.catch_warnings(action="ignore"):  # about escapes
        return _literal(ast.parse(f"Fields({source})" if spaced else source, mode="eval").body)
    return None


def _with_json(text: str) -> Any:
    pieces, at = [], 0
    while start := JSON_START.search(text, at):
        try:
            value, end = read_value(text, start.start())
        except ValueError as error:
            if isinstance(error, CutOffError) or not FRAMING.sub("", text[: start.start()]).strip():
                raise
            return text
        pieces += [*_prose(text[at : start.start()]), _as_dicts(value)]
        at = end
    pieces += _prose(text[at:]) if pieces else [text]
    return pieces[0] if len(pieces) == 1 else pieces


def _prose(between: str) -> list[str]:
    text = FRAMING.sub("", between).strip()
    return [text] if any(map(str.isalpha, text)) else []


def _numbered(members: list[tuple[str, Any]]) -> dict[str, Any]:
    """Models repeat keys, and a dict would keep only the last."""
    if len(found := dict(members)) == len(members):
        return found
    found = {}
    for key, value in members:
        found[f"{key}{len(found)}" if key in found else key] = value
    return found


DECODER = json.JSONDecoder(object_pairs_hook=_numbered, strict=False)


def _as_dicts(value: Any) -> Any:
    if isinstance(value, Pairs):
        return _numbered([(key, _as_dicts(item)) for key, item in value])
    return list(map(_as_dicts, value)) if isinstance(value, list) else value


def _literal(node: ast.expr | None) -> Any:
    """An object such as `AIMessage(content='Hi')` becomes a dict of its fields, with its class as its `type`."""
    match node:
        case ast.Constant(value=value):
            return value.decode(errors="replace") if isinstance(value, bytes) else value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return list(map(_literal, items))
        case ast.Dict(keys=keys, values=values):
            return _numbered([(str(_field(key)), _field(item)) for key, item in zip(keys, values, strict=True)])
        case ast.Call(func=ast.Attribute(), args=[ast.Constant(value=number)]):  # np.float64(3.5)
            return number
        case ast.Call(func=name, args=unnamed, keywords=named):
            fields = {str(field.arg): _field(field.value) for field in named}
            return {"type": _field(name), "args": list(map(_field, unnamed))} | fields
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
    raise ValueError("Not a value.")


def _field(node: ast.expr | None) -> Any:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else _literal(node)
