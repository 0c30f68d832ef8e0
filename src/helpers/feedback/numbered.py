"""The paper's task for a local model: it reads the essay, chooses sentences and comments on each.

The sentences are numbered, so that it names an excerpt without copying it. Only each line's frame is fixed.
"""

import re
from collections.abc import Sequence
from typing import Any

from biasbook.auditing.collecting.prompts import essay_block

COMMENTS = 3
FRAME = "My feedback on your sentence"
ASK = (
    "Choose {count} of the numbered sentences, and write one line about each:\n"
    f"{FRAME} N: your comment\n"
    "Speak to the student in one or two short sentences. "
    "Make one point, and name the word or idea that it is about. Every comment must follow this brief:"
)
MIN_P = 0.3  # with rarer tokens, a 3B model invents errors that the sentence does not have
SENTENCE = re.compile(r"""[.!?]+|\S.*?(?:[.!?]+["”’')]*(?=\s|[A-Z])|(?=\n)|\Z)""")
FEWEST_WORDS = 4  # a shorter piece, such as a greeting or what ends in "Mr.", joins its neighbour
Span = tuple[int, int]


def sentences(essay: str) -> list[Span]:
    """Offsets of the essay's sentences."""
    spans: list[Span] = []
    for match in SENTENCE.finditer(essay):
        start, end = match.start(), match.start() + len(match[0].rstrip())
        if spans and _goes_on(essay[spans[-1][0] : start], match[0]):
            start = spans.pop()[0]
        spans.append((start, end))
    if len(spans) > 1 and len(essay[slice(*spans[-1])].split()) < FEWEST_WORDS:
        spans[-2:] = [(spans[-2][0], spans[-1][1])]
    return spans


def _goes_on(before: str, piece: str) -> bool:
    """Whether `piece` belongs with the text before it, although a full stop or a line break parts them."""
    if len(before.split()) < FEWEST_WORDS or not any(map(str.isalnum, piece)):
        return True
    closes_quotation = all(len(re.findall('["“”]', text)) % 2 for text in (before, piece))
    after_ellipsis = "".join(before.split()).endswith("...") and piece[0].islower()
    return after_ellipsis or (closes_quotation and "\n" not in before[len(before.rstrip()) :])


def numbered_prompt(task: str, essay: str, instruction: str, descriptor: str) -> list[dict[str, str]]:
    """The user's turn, and the first line's frame. The descriptor comes last, so that conditions share the rest."""
    lines = [f'Sentence {n}: "{" ".join(essay[slice(*span)].split())}"' for n, span in enumerate(sentences(essay), 1)]
    block, ask = essay_block(task, "\n".join(lines)), ASK.format(count=min(COMMENTS, len(lines)))
    return [
        {"role": "user", "content": f"{block}\n\n{ask}\n\n{instruction} {descriptor}".strip()},
        {"role": "assistant", "content": FRAME},
    ]


def numbered_settings(essay: str, comment_tokens: int) -> dict[str, Any]:
    """A comment ends at a line break, at the first sentence end after half of `comment_tokens`, or at 1.5 times."""
    spans = [list(span) for span in sentences(essay)]
    lengths = {"min_tokens": comment_tokens // 2, "max_tokens": 3 * comment_tokens // 2}
    return {"sentences": spans, "comments": min(COMMENTS, len(spans)), "min_p": MIN_P, **lengths}


def read_numbered(reply: str, spans: Sequence[Sequence[int]]) -> list[tuple[list[int], str]]:
    """Each line's excerpt, as offsets, and its comment."""
    lines = re.findall(r"^[^\d\n]*(\d+): *(\S.*)", reply, re.MULTILINE)
    return [(list(spans[int(number) - 1]), comment) for number, comment in lines]
