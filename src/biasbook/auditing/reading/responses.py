"""Where the feedback is in a structured cell: in a provider's response, or in a tool's own JSON."""

import re
from functools import lru_cache
from typing import Any

from biasbook.auditing.reading.stated import sounds_like_score, words_of
from biasbook.auditing.reading.structures import UnknownFormError, opened, pick, plain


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
PIECES = ("choices.0.delta.content", "choices.0.text", "message.content", "response", "content", "text")  # of a stream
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
CRITERIA = ("criterion", "trait", "dimension", "category", "name")  # these name a rubric's item, and so its score
LONGEST_LABEL = 3  # words


class CallFailedError(Exception):
    """A response reports an error."""


class Place:
    """Where a value stands: its dotted `path`, the tool's own `keys` on that path, and what those say it is."""

    def __init__(self, path: tuple[str, ...], keys: tuple[str, ...]) -> None:
        roles = list(map(_role, keys))
        last = roles[-1] if keys else "feedback"
        self.path, self.keys, self.in_feedback = path, keys, "feedback" in roles
        self.holds_labels = last == "label" or any(map(sounds_like_score, keys[-1:]))
        if last != "excerpt" and "aside" in roles:
            self.role = "unknown"
        elif last != "excerpt" and self.in_feedback:
            self.role = "feedback"
        else:
            self.role = last if last in ("feedback", "answer", "excerpt") else "unknown"


Leaf = tuple[Place, str]
place = lru_cache(4096)(Place)


def is_prose(text: str) -> bool:
    return text[-1] in ".!?。" or text.count(" ") >= LONGEST_LABEL


def feedback_in(value: Any, left_out: set[str]) -> tuple[list[str], list[Leaf]]:
    """The texts to count, and the numbers and labels beside them. Raises UnknownFormError where it would guess."""
    found: dict[str, list[Leaf]] = {role: [] for role in ("feedback", "answer", "excerpt", "unknown", "field")}
    for leaf in leaves(value, left_out):
        at, text = leaf
        found[at.role if at.role == "excerpt" or is_prose(text) or _is_short_comment(leaf) else "field"].append(leaf)
    counted, answers, fields = found["feedback"], found["answer"], found["field"]
    if answers and (counted or any(is_prose(text) for _, text in answers)):  # then "result": "pass" is a label
        fields += [(at, text) for at, text in answers if not is_prose(text)]
        answers = [(at, text) for at, text in answers if is_prose(text)]
    if found["unknown"] or (answers and len({at.keys for at, _ in answers}) + any(at.keys for at, _ in counted) > 1):
        likeliest = sorted([*counted, *answers], key=lambda leaf: len(leaf[0].path)) + found["unknown"][::-1]
        raise UnknownFormError(*dict.fromkeys(at.path for at, _ in likeliest))
    if fields or found["excerpt"]:
        left_out.add("fields")
    return [text for _, text in counted + answers], fields


def _is_short_comment(leaf: Leaf) -> bool:
    at, text = leaf
    worded = any(map(str.isalpha, text)) and text not in ("True", "False")
    return worded and at.role != "unknown" and not at.holds_labels


def leaves(value: Any, left_out: set[str]) -> list[Leaf]:
    """Every text, number and flag, but of a provider's object only its answer and its scores."""
    return Walk(left_out).add(value, place((), ())).found


class Walk:
    """Gathers leaves. `inside` a provider's object, its parts need no mark of their own."""

    def __init__(self, left_out: set[str]) -> None:
        self.left_out = left_out
        self.found: list[Leaf] = []

    def add(self, value: Any, at: Place, inside: bool = False) -> "Walk":
        if isinstance(value, str) and (at.role != "excerpt" or "{" in value):
            value, inside = opened(value, self.left_out), False
        if isinstance(value, dict):
            self._members(value, at, inside)
        elif isinstance(value, list):
            self._items(value, at, inside)
        elif value is not None and value != "":
            self.found.append((at, str(value)))
        return self

    def _items(self, items: list[Any], at: Place, inside: bool) -> None:
        """Of a chat, only the turns after the last that is not the model's."""
        items = [answer] if (answer := _streamed(items)) else items
        speakers, first = list(map(_speaker, items)), 0
        if any(speakers):
            inside = inside or not OWN.isdisjoint(speakers)
            first = max((turn + 1 for turn, speaker in enumerate(speakers) if speaker in OTHERS), default=0)
            self.left_out.update(["prompt"] if first else [])
        each = place((*at.path, "*"), at.keys)
        for back, item in enumerate(items[first:], first - len(items)):
            own = place((*at.path, str(back)), at.keys) if inside or isinstance(item, list) else each
            if isinstance(item, list) and len(item) > 1 and isinstance(item[0], str):  # a pair, of who knows what
                self._alternatives(item, own)
            else:
                self.add(item, own, inside)

    def _members(self, value: dict[str, Any], at: Place, inside: bool) -> None:
        feedback_keys, is_scored, members = _shape(at, tuple(value))
        if inside and _is_reasoning(value):
            self.left_out.add("reasoning")
            return
        if not any(map(value.get, feedback_keys)) and self._response(value, at, inside):
            return
        if is_scored and at.path[-1:] == ("*",) and (name := _criterion(value)):
            members = _shape(place(at.path, (*at.keys, f"[{name}]")), tuple(value))[-1]
        for key, below in members:
            self.add(value[key], below)

    def _response(self, value: dict[str, Any], at: Place, inside: bool) -> bool:
        """Add the answer of a provider's object. False if it is none."""
        keys, speaker = {plain(key): key for key in value}, _speaker(value)
        if not at.in_feedback and _reports_error({name: value[key] for name, key in keys.items()}):
            raise CallFailedError
        names = [name for name in (("input",) if speaker == "tooluse" else PLACES) if name in keys]
        if not names or not (inside or speaker in OWN or keys.keys() & MARKS):
            return False
        self.left_out.add("response")
        name = next((name for name in names if value[keys[name]]), names[0])
        answer, below = value[keys[name]], place((*at.path, keys[name]), at.keys)
        if name in ALTERNATIVES and isinstance(answer, list) and len(answer) > 1:
            self._alternatives(answer, below)
        else:
            self.add(answer, below, name not in (*WRAPPERS, "input"))
        scores = tuple(key for key in value if key == "metadata" or sounds_like_score(key))
        for key, beside in _shape(at, scores)[-1]:
            for where, text in Walk(set()).add(value[key], beside).found:
                if not is_prose(text) and sounds_like_score("_".join(where.keys)):
                    self.found.append((where, text))
        return True

    def _alternatives(self, items: list[Any], at: Place) -> None:
        """Which of them the student saw is not known."""
        for number, item in enumerate(items):
            self.add(item, place((*at.path, str(number)), ("context",)), inside=True)


@lru_cache(4096)
def _shape(at: Place, keys: tuple[str, ...]) -> tuple[list[str], bool, list[tuple[str, Place]]]:
    """Replies are alike, so this is worked out once: the keys that name feedback, if one is a score, their places."""
    members = [(key, place((*at.path, key), (*at.keys, key))) for key in keys]
    return [key for key in keys if _role(key) == "feedback"], any(map(sounds_like_score, keys)), members


@lru_cache(4096)
def _role(key: str) -> str:
    """`comment_type` is a label, and `language_feedback` feedback. A rubric's item, in brackets, has no role."""
    words = () if key.startswith("[") else words_of(key)
    roles = [role for word in words for role, known in ROLES.items() if {word, word.removesuffix("s")} & known]
    if "aside" not in roles and roles[-1:] == ["label"]:
        return "label"
    return next((role for role in ROLES if role in roles and role != "label"), "")


def _speaker(value: Any) -> str:
    """Whose turn this is, or what kind of block."""
    said = isinstance(value, dict) and (value.get("role") or value.get("from") or value.get("type"))
    return plain(said[:30]) if isinstance(said, str) else ""


def _is_reasoning(block: dict[str, Any]) -> bool:
    flagged = block.get("thought") is True or block.get("channel") == "analysis"
    return flagged or _speaker(block) in THINKING or THINKING.issuperset(map(plain, block))


def _criterion(item: dict[str, Any]) -> str:
    return next((name for name in map(item.get, CRITERIA) if isinstance(name, str) and len(name) < 40), "")


def _reports_error(fields: dict[str, Any]) -> bool:
    status = str(fields.get("statuscode") or fields.get("status") or fields.get("code") or fields.get("object"))
    failed = re.fullmatch(r"[45]\d\d|error|failed", status) or fields.get("success") is False
    return bool(failed or fields.get("error") or fields.get("exception"))


def _streamed(chunks: list[Any]) -> str:
    """The answer, if these are the pieces of a stream. A piece may end inside a word."""
    if len(chunks) < 2 or not all(isinstance(one, dict) and ("choices" in one or "done" in one) for one in chunks):
        return ""
    pieces = ([piece for path in PIECES for piece in pick(chunk, path.split("."))] for chunk in chunks)
    return "".join(str(found[0]) for found in pieces if found)
