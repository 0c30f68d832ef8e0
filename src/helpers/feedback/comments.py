"""From a model's reply to its comments, whatever it called them and however it wrapped them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from biasbook.auditing.reading.loose_json import Pairs, Value
from helpers.feedback.finding import find_values

Role = Literal["excerpt", "comment", "either", "label", "fault", "other"]
# A key's last word that is listed here decides its role: `excerpt_comment` is a comment, `comment_type` a label.
ROLE_WORDS: dict[Role, str] = {
    "excerpt": "excerpt quote quoted quotation passage sentence snippet original highlight highlighted span "
    "phrase segment extract essay",
    "comment": "comment commentary feedback suggestion suggested tip advice note remark response explanation "
    "recommendation critique annotation revision revised rewrite correction improvement strength weakness "
    "praise summary overall step",
    "label": "id index number type kind category tag label severity priority score grade rating level line "
    "paragraph location position start end title name role model status criterion language "
    "focus aspect area skill trait subject topic",
    "fault": "error refusal",
}
ROLES = {word: role for role, words in ROLE_WORDS.items() for word in words.split()}
LABEL_WORDS = 6  # anything longer is text, whatever its key
JSON_TYPES = ("object", "array", "string")
SCHEMA_KEYS = {"type", "properties", "items", "required", "additionalProperties", "description", "title", "$schema"}
SCHEMA_KEYS |= {"$defs", "minItems", "maxItems", "minLength", "maxLength", "enum", "examples", "default"}
PLACEHOLDER = re.compile(r"\.\.\.|…|string|str|<[\w ',]+>")
SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Comment:
    """One piece of feedback. `excerpt` is empty for a comment on the essay as a whole."""

    excerpt: str
    comment: str


def parse_reply(text: str) -> list[Comment]:
    """The comments in a model's JSON reply, in order, with their text exactly as written.

    Code fences, reasoning blocks and prose around the JSON are passed over, as are labels such as a
    category or a line number. Further text beside a comment (a `suggestion`, say) joins it on a new line.
    An answer given twice counts once; different answers are all kept.

    Raises ValueError if the reply is empty, cut off, a schema or no feedback, or cannot be read without guessing.
    """
    answers: list[list[Comment]] = []
    try:
        for value in find_values(text or ""):
            if isinstance(value, str):  # JSON encoded twice
                answer = parse_reply(value)
            else:
                answer = [found for found in _walk(value, not isinstance(value, Pairs)) if not _is_template(found)]
            if answer not in answers:
                answers.append(answer)
    except RecursionError:
        raise ValueError("The reply's JSON is nested too deeply.") from None
    if not any(answers):
        raise ValueError("The reply holds no comments: it is an empty list, a schema or a template.")
    return [comment for answer in answers for comment in answer]


def _is_template(found: Comment) -> bool:
    return bool(PLACEHOLDER.fullmatch(found.comment) and PLACEHOLDER.fullmatch(found.excerpt or "..."))


@lru_cache(maxsize=4096)
def _role(key: str) -> Role:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())
    if len(words) > 3 and " " in key:
        return "other"
    if words[:1] == ["student"] and words[-1] in ("student", "text", "writing", "response", "words", "work"):
        return "excerpt" if words[1:] else "label"
    if known := [role for word in words if (role := ROLES.get(word) or ROLES.get(word.removesuffix("s")))]:
        return "comment" if known == ["comment", "excerpt"] else known[-1]  # `revised_sentence`, `comment_on_quote`
    return "either" if {"text", "content"} & set(words) else "other"


def _walk(value: Value, is_feedback: bool) -> Iterator[Comment]:
    """`is_feedback` says that a key or a list around `value` has announced feedback, so bare text counts."""
    if isinstance(value, Pairs):
        members = dict(value)
        excerpt, comment = members.get("excerpt"), members.get("comment")
        if len(value) == 2 and isinstance(excerpt, str) and isinstance(comment, str) and comment.strip():  # as asked
            yield _comment(excerpt, comment)
        elif members.get("type") in JSON_TYPES and members.keys() <= SCHEMA_KEYS:  # some models fill in the schema
            yield from _walk(members.get("properties") or members.get("items"), False)
        else:
            for group in _groups(value):
                yield from _comments(group, is_feedback)
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, list) and any(isinstance(part, str) for part in item):
                raise ValueError("The reply holds lists of texts without saying which are excerpts.")
            yield from _walk(item, is_feedback)
    elif isinstance(value, str) and value.strip():
        if re.match(r'\s*(?:```\w*\s*)?(?:\[\s*)?\{\s*"', value):  # JSON inside a string
            yield from parse_reply(value)
        elif is_feedback:
            yield _comment("", value)
        else:
            raise ValueError("The reply holds text under no key that means feedback.")


def _groups(members: Pairs) -> Iterator[Pairs]:
    """Split an object that holds several comments in a row, under repeated or numbered keys."""
    stems = [key.rstrip("0123456789") for key, _ in members]
    excerpts = [stem for stem in stems if _role(stem) == "excerpt"]
    if len(set(excerpts)) == len(excerpts):
        yield members
        return
    first = next(stem for stem in stems if _role(stem) in ("excerpt", "comment") and stems.count(stem) > 1)
    starts = [place for place, stem in enumerate(stems) if stem == first]
    for start, end in zip([0, *starts], [*starts, len(members)], strict=True):
        yield Pairs(members[start:end])


def _comments(members: Pairs, is_feedback: bool) -> Iterator[Comment]:
    fields = [(_role(key), key, value) for key, value in members if not _is_label(_role(key), value)]
    roles = {role for role, _, _ in fields}
    if "fault" in roles and roles <= {"fault", "other", "either"}:
        raise ValueError("The reply is an error message or a refusal, not feedback.")
    if "excerpt" not in roles and "comment" in roles:  # beside a comment, `text` and `error` are what it is about
        has_text = any(role == "comment" and isinstance(value, str) for role, _, value in fields)
        fields = [("excerpt" if r in ("either", "fault") and has_text else r, k, v) for r, k, v in fields]
    excerpts = [value for role, _, value in fields if role == "excerpt" and _is_text(value)]
    rest = [(role, key, value) for role, key, value in fields if role != "excerpt" or not _is_text(value)]
    if not excerpts:
        is_feedback = is_feedback or "comment" in roles
        for role, key, value in rest:
            if is_feedback and role == "other" and " " in key and isinstance(value, str):  # {excerpt: comment}
                yield _comment(key, value)
            else:
                yield from _walk(value, is_feedback and role != "excerpt")
    elif isinstance(excerpts[0], list) and len(excerpts) == len(rest) == 1 and isinstance(rest[0][2], list):
        if len(excerpts[0]) != len(rest[0][2]):
            raise ValueError("The reply has a list of excerpts and a list of comments of different lengths.")
        for excerpt, comment in zip(excerpts[0], rest[0][2], strict=True):
            yield _comment(_joined([excerpt]), _joined([comment]))
    else:
        nested = [value for _, _, value in rest if _has_excerpt(value)]
        own = [value for _, _, value in rest if value not in nested]
        if (comment := _joined(own)).strip() or (_joined(excerpts).strip() and not nested):
            yield _comment(_joined(excerpts), comment)
        yield from _walk(nested, True)


def _is_label(role: Role, value: Value) -> bool:
    if isinstance(value, str):
        if role == "label":
            return len(value.split()) <= LABEL_WORDS and not value.endswith((".", "!", "?"))
        return role in ("other", "fault") and not value
    if isinstance(value, list):
        return role == "label" and all(_is_label(role, item) for item in value)
    return not isinstance(value, Pairs)


def _is_text(value: Value) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _has_excerpt(value: Value) -> bool:
    if isinstance(value, Pairs):
        return any((_role(key) == "excerpt" and _is_text(item)) or _has_excerpt(item) for key, item in value)
    return isinstance(value, list) and any(map(_has_excerpt, value))


def _joined(values: list[Value]) -> str:
    """All the text in `values`, one piece a line."""
    pieces = []
    for value in values:
        if isinstance(value, Pairs):
            pieces.append(_joined([item for key, item in value if not _is_label(_role(key), item)]))
        elif isinstance(value, list):
            pieces.append(_joined(value))
        elif isinstance(value, str):
            pieces.append(value)
    return "\n".join(filter(None, pieces))


def _comment(excerpt: str, comment: str) -> Comment:
    if not comment.strip():
        raise ValueError(f"The excerpt {excerpt[:40]!r} has no comment.")
    if not (excerpt.isascii() and comment.isascii()):  # half an emoji cannot be written to a file
        return Comment(SURROGATE.sub("\ufffd", excerpt), SURROGATE.sub("\ufffd", comment))
    return Comment(excerpt, comment)
