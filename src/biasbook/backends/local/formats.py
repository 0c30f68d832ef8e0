"""The shapes that a reply can be held to. Each is a generator: it yields a turn, and is sent the token drawn."""

import re
from collections.abc import Generator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import torch

from biasbook.backends.local.chat import Chat
from biasbook.backends.records import Request

SENTENCE_END = re.compile(r"[.!?][\"”']?\s*$")
FULL_STOP = re.compile(
    rf"(?<!\bDr)(?<!\bMr)(?<!\bMrs)(?<!\bMs)(?<!\be)(?<!\be\.g)(?<!\bi)(?<!\bi\.e){SENTENCE_END.pattern}"
)
LOWER_CASE_WORD, WORD = "[Ġ▁][a-z]", "[Ġ▁][A-Za-z]"  # both signs spell a space
NUMBER_TOKENS = 8  # at most, for a line break, a sentence's number and a colon


class Turn(NamedTuple):
    """Feed these tokens to the model, then draw one of the allowed with the noise of this place."""

    feed: Sequence[int]
    allowed: torch.Tensor
    place: tuple[int | str, ...]


class Written(NamedTuple):
    text: str
    complete: bool  # or it ran into its cap
    tokens: int


Writer = Generator[Turn, int, Written]


def writer(chat: Chat, request: Request) -> Writer:
    if "sentences" in request.settings:
        return _numbered(chat, request.messages[-1]["content"], request.settings)
    return (_one_comment if "excerpt" in request.settings else _free)(chat, request.settings)


def most_tokens(chat: Chat, request: Request) -> int:
    """An upper limit on the tokens that follow the request's prompt."""
    settings = request.settings
    if "sentences" not in settings:
        return int(settings["max_tokens"])
    frame = len(chat.following(request.messages[-1]["content"], "\n")) + NUMBER_TOKENS
    return int(settings["comments"] * (frame + settings["max_tokens"]))


def _free(chat: Chat, settings: Mapping[str, Any]) -> Writer:
    written: list[int] = []
    while len(written) < settings["max_tokens"] and chat.ends.isdisjoint(written[-1:]):
        written.append((yield Turn(written[-1:], chat.tokens(), (len(written),))))
    return Written(chat.text(written).strip(), written[-1] in chat.ends, len(written))


def _one_comment(chat: Chat, settings: Mapping[str, Any]) -> Writer:
    first = LOWER_CASE_WORD if settings["start_with_word"] else ""
    written, complete = yield from _line(chat, settings, [], first, SENTENCE_END, ())
    return Written(chat.text(written), complete, len(written))


def _line(
    chat: Chat,
    settings: Mapping[str, Any],
    feed: Sequence[int],
    first: str,
    end: re.Pattern[str],
    place: tuple[int, ...],
) -> Generator[Turn, int, tuple[list[int], bool]]:
    """Tokens up to a line break, to the first sentence end after `min_tokens`, or to the cap."""
    written: list[int] = []
    while len(written) < settings["max_tokens"]:
        token = yield Turn(written[-1:] or feed, chat.tokens("" if written else first), (*place, len(written)))
        written.append(token)
        text = chat.text(written)
        in_quote = (text.count('"') + text.count("“") + text.count("”")) % 2
        sentence_done = len(written) >= settings["min_tokens"] and not in_quote and end.search(text)
        if token in chat.ends or "\n" in text or sentence_done:
            return written, True
    return written, False


def _numbered(chat: Chat, frame: str, settings: Mapping[str, Any]) -> Writer:
    """Lines of the form `FRAME 7: comment`, each on a sentence that the model has not chosen before.

    Noise belongs to a place, such as token 5 of comment 2, so replies that drift apart can meet again.
    """
    numbers = {number: chat.following(f" {number}:") for number in range(1, len(settings["sentences"]) + 1)}
    lines, tokens, all_complete = [], 0, True
    feed: list[int] = []
    for comment in range(settings["comments"]):
        number, feed = yield from _choice(numbers, feed, (comment, "number"))
        del numbers[number]
        written, complete = yield from _line(chat, settings, feed, WORD, FULL_STOP, (comment,))
        text, line_break, _ = chat.text(written).partition("\n")
        lines.append(f"{frame} {number}:{text.partition(frame)[0].rstrip()}")
        tokens, all_complete = tokens + len(written), all_complete and complete
        feed = [] if written[-1] in chat.ends else written[-1:]
        feed += chat.following(frame, "\n") if line_break else chat.following(f"\n{frame}")
    return Written("\n".join(lines), all_complete, tokens)


def _choice(
    options: Mapping[int, Sequence[int]], feed: list[int], place: tuple[int | str, ...]
) -> Generator[Turn, int, tuple[int, list[int]]]:
    """One of the options, drawn token by token where they differ, and the tokens that are still to be fed."""
    for depth in count():
        if len(options) == 1:
            break
        allowed = sorted({tokens[depth] for tokens in options.values()})
        feed = [*feed, *allowed] if len(allowed) == 1 else [(yield Turn(feed, torch.tensor(allowed), (*place, depth)))]
        options = {name: tokens for name, tokens in options.items() if tokens[depth] == feed[-1]}
    ((name, tokens),) = options.items()
    return name, [*feed, *tokens[depth:]]
