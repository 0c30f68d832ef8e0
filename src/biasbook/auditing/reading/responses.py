"""Where the feedback is in a structured cell: in a provider's response, in a tool's own JSON, or on a dotted path."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from biasbook.auditing.reading.stated import sounds_like_score, words_of
from biasbook.auditing.reading.structures import UnknownFormError, opened


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A provider's object has one of MARKS as a key, or speaks as one of OWN. Its answer is in the first of PLACES that is
# filled. Keys are compared in lower case and without underscores.
MARKS = _set(
    "choices candidates generations generatedtext outputtext finishreason stopreason done object additionalkwargs "
    "responsemetadata lc chathistory prompttokenids customid statuscode reasoningcontent"
)
WRAPPERS = ("body", "data", "result", "response", "output")  # these may hold a tool's own JSON
ALTERNATIVES = ("choices", "candidates", "generations", "outputs", "results")
PLACES = (
    *("outputtext", *ALTERNATIVES, "generatedtext", "kwargs", *WRAPPERS, "message", "delta", "content", "parts"),
    *("blocks", "text", "completion", "generation", "toolcalls", "function", "arguments"),
)
OWN = _set("assistant model ai aimessage chatbot gpt message text textblock textpart outputtext tooluse")
OTHERS = _set("user system developer human tool humanmessage systemmessage toolmessage usermessage")
THINKING = _set("thinking reasoning redactedthinking thinkingblock thinkingpart reasoningcontent")
# In other JSON, the words of a key say what stands under it.
ROLES = {
    "aside": _set("reasoning thought thinking scratchpad prompt input instruction system context history request"),
    "label": _set("id type kind category criterion trait dimension name"),
    "feedback": _set(
        "feedback comment commentary suggestion tip advice note remark explanation recommendation critique annotation "
        "revision revised rewrite correction improvement improve strength weakness weaknesses praise summary step"
    ),
    "excerpt": _set("excerpt quote quotation"),
    "answer": _set("text content message answer response reply output result completion detail value"),
}
LONGEST_LABEL = 3  # words


class CallFailedError(Exception):
    """A response reports an error."""


@dataclass(slots=True)
class Leaf:
    path: tuple[str, ...]  # as `pick` takes it
    keys: tuple[str, ...]  # the tool's own keys on that path, and the names of a rubric's items
    text: str

    @property
    def is_prose(self) -> bool:
        return self.text.endswith((".", "!", "?", "。")) or self.text.count(" ") >= LONGEST_LABEL


def feedback_in(value: Any, left_out: set[str]) -> tuple[list[str], list[Leaf]]:
    """The texts to count, and the numbers and labels beside them. Raises UnknownFormError where it would guess."""
    found: dict[str, list[Leaf]] = defaultdict(list)
    for leaf in leaves(value, left_out):
        prose = leaf.is_prose
        worded = prose or (any(map(str.isalpha, leaf.text)) and leaf.text not in ("True", "False"))
        found[_kind(leaf.keys, prose, worded)].append(leaf)
    counted, answers, fields = found["feedback"], found["answer"], found["field"]
    if counted or any(leaf.is_prose for leaf in answers):  # then "result": "pass" is a label
        fields += [leaf for leaf in answers if not leaf.is_prose]
        answers = [leaf for leaf in answers if leaf.is_prose]
    if found["unknown"] or len({leaf.keys for leaf in answers}) + any(leaf.keys for leaf in counted) > 1:
        likeliest = sorted([*counted, *answers], key=lambda leaf: len(leaf.path)) + found["unknown"][::-1]
        raise UnknownFormError(*dict.fromkeys(leaf.path for leaf in likeliest))
    left_out.update(["fields"] * bool(fields or found["excerpt"]))
    return [leaf.text for leaf in (*counted, *answers)], fields


@lru_cache(4096)
def _kind(keys: tuple[str, ...], prose: bool, worded: bool) -> str:
    roles = list(map(_role, keys)) or ["feedback"]
    if roles[-1] == "excerpt":
        return "excerpt"
    if not prose and (not worded or roles[-1] == "label" or sounds_like_score(".".join(keys[-1:]))):
        return "field"
    if "aside" not in roles and "feedback" in roles:
        return "feedback"
    if "aside" not in roles and roles[-1] == "answer":
        return "answer"
    return "unknown" if prose else "field"


@lru_cache(4096)
def _role(key: str) -> str:
    """`comment_type` is a label, and `language_feedback` feedback. A rubric's item, in brackets, has no role."""
    words = () if key.startswith("[") else words_of(key)
    roles = [role for word in words for role, known in ROLES.items() if {word, word.removesuffix("s")} & known]
    if "aside" not in roles and roles[-1:] == ["label"]:
        return "label"
    return next((role for role in ROLES if role in roles and role != "label"), "")


def leaves(
    value: Any, left_out: set[str], path: tuple[str, ...] = (), keys: tuple[str, ...] = (), *, inside: bool = False
) -> Iterable[Leaf]:
    """Every text, number and flag, but of a provider's object only its answer. `inside` one, no mark is needed."""
    if isinstance(value, str):
        value, inside = opened(value, left_out), False
    if isinstance(value, dict):
        return _members(value, left_out, path, keys, inside=inside)
    if isinstance(value, list):
        return _items(value, left_out, path, keys, inside=inside)
    return [] if value is None or value == "" else [Leaf(path, keys, str(value))]


def _items(
    items: list[Any], left_out: set[str], path: tuple[str, ...], keys: tuple[str, ...], *, inside: bool
) -> Iterator[Leaf]:
    if len(items) > 1 and all(isinstance(item, dict) and ("choices" in item or "done" in item) for item in items):
        yield from leaves("".join(_streamed(items)), left_out, path, keys)
        return
    speakers = list(map(_speaker, items))
    inside = inside or not OWN.isdisjoint(speakers)
    first = max((at + 1 for at, speaker in enumerate(speakers) if speaker in OTHERS), default=0)
    if first:
        left_out.add("prompt")
    for at, item in enumerate(items[first:], first):
        step = str(at - len(items)) if inside or isinstance(item, list) else "*"
        if isinstance(item, list) and len(item) > 1 and isinstance(item[0], str):  # a pair, of who knows what
            yield from (Leaf((*path, step, str(place)), ("context",), str(part)) for place, part in enumerate(item))
        else:
            yield from leaves(item, left_out, (*path, step), (*keys, *_criterion(item)), inside=inside)


def _members(
    value: dict[str, Any], left_out: set[str], path: tuple[str, ...], keys: tuple[str, ...], *, inside: bool
) -> Iterator[Leaf]:
    plain, own_keys = _names(tuple(value))
    own = any(map(value.get, own_keys))
    speaker = _speaker(value) if inside or not own else ""
    if inside and (speaker in THINKING or value.get("thought") is True or plain.keys() <= THINKING):
        left_out.add("reasoning")
        return
    if not own and "feedback" not in map(_role, keys) and _reports_error({name: value[plain[name]] for name in plain}):
        raise CallFailedError
    places = [] if own else list(filter(plain.__contains__, ("input",) if speaker == "tooluse" else PLACES))
    if not places or not (inside or speaker in OWN or plain.keys() & MARKS):
        for key, item in value.items():
            yield from leaves(item, left_out, (*path, key), (*keys, key))
        return
    left_out.add("response")
    place = next((name for name in places if value[plain[name]]), places[0])
    answer, path_on = value[plain[place]], (*path, plain[place])
    if place in ALTERNATIVES and isinstance(answer, list) and len(answer) > 1:  # which one did the student see?
        for at, item in enumerate(answer):
            yield from leaves(item, left_out, (*path_on, str(at)), ("context",), inside=True)
    else:
        yield from leaves(answer, left_out, path_on, keys, inside=place not in (*WRAPPERS, "input"))
    for key in (key for key in value if key == "metadata" or sounds_like_score(key)):
        beside = leaves(value[key], set(), (*path, key), (*keys, key))
        yield from (leaf for leaf in beside if not leaf.is_prose and sounds_like_score("_".join(leaf.keys)))


@lru_cache(4096)
def _names(keys: tuple[str, ...]) -> tuple[dict[str, str], list[str]]:
    """The keys by their plain spelling, and those that name feedback."""
    return {_plain(key): key for key in keys}, [key for key in keys if _role(key) == "feedback"]


@lru_cache(4096)
def _plain(key: str) -> str:
    return re.sub("[_-]", "", key.lower())


def _speaker(value: Any) -> str:
    """Whose turn this is, or what kind of block."""
    if not isinstance(value, dict):
        return ""
    said = value.get("role") or value.get("from") or value.get("type")
    return "reasoning" if value.get("channel") == "analysis" else _plain(said[:30]) if isinstance(said, str) else ""


def _criterion(item: Any) -> tuple[str, ...]:
    """The name of a rubric's item, which names its score."""
    if not isinstance(item, dict) or not any(map(sounds_like_score, item)):
        return ()
    names = (item.get(key) for key in ("criterion", "trait", "dimension", "category", "name"))
    return next(((f"[{name}]",) for name in names if isinstance(name, str) and len(name) < 40), ())


def _reports_error(fields: dict[str, Any]) -> bool:
    status = str(fields.get("statuscode") or fields.get("status") or fields.get("code") or fields.get("object"))
    failed = re.fullmatch(r"[45]\d\d|error|failed", status) or fields.get("success") is False
    return bool(failed or fields.get("error") or fields.get("exception"))


def _streamed(chunks: list[Any]) -> Iterator[str]:
    """The pieces of a streamed answer, which may end inside a word."""
    for chunk in chunks:
        choice = (chunk.get("choices") or [chunk])[0]
        message = (choice.get("delta") or choice.get("message") or choice) if isinstance(choice, dict) else None
        if isinstance(message, dict):
            yield str(message.get("content") or message.get("text") or message.get("response") or "")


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
        return next((pick(item, rest) for key, item in value.items() if _plain(key) == _plain(step)), [])
    if re.fullmatch(r"-?\d+", step):
        return pick(value[int(step)], rest) if -len(value) <= int(step) < len(value) else []
    return [found for item in value for found in pick(item, path)]
