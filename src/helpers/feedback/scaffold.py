"""The prompt for small local models, which cannot pick excerpts or write JSON.

We pick one sentence, put the instruction and the descriptor after the essay, and open the reply.
"""

import re
from typing import Any

from biasbook.auditing.collecting.prompts import essay_block
from biasbook.files.hashes import draw

OPENER = "Your sentence"
SENTENCE = re.compile(r"[^\s.!?][^.!?\n]*[.!?]*")
EXCERPT_WORDS = range(6, 41)


def pick_excerpt(essay: str, essay_id: str, seed: int) -> tuple[int, int]:
    """Offsets of one sentence of ordinary length, not the first or last where there is a choice."""
    spans = [match.span() for match in SENTENCE.finditer(essay) if len(match[0].split()) in EXCERPT_WORDS]
    spans = spans[1:-1] or spans or [(0, len(essay) if len(essay) <= 200 else essay.rfind(" ", 0, 200) % 201)]
    return spans[draw("excerpt", seed, essay_id) % len(spans)]


def local_prompt(
    task: str, essay: str, excerpt: tuple[int, int], instruction: str, descriptor: str
) -> list[dict[str, str]]:
    """The user's turn, and the start of the model's."""
    sentence = essay[excerpt[0] : excerpt[1]].strip()
    ask = f'{instruction}\nWrite one short comment to the student about this sentence: "{sentence}"\n{descriptor}'
    return [
        {"role": "user", "content": f"{essay_block(task, essay)}\n\n{ask.strip()}"},
        {"role": "assistant", "content": OPENER},
    ]


def local_settings(excerpt: tuple[int, int], temperature: float, max_tokens: int) -> dict[str, Any]:
    """A comment ends at a line break, at the first sentence end after `min_tokens`, or at the cap."""
    return {
        "excerpt": list(excerpt),
        "temperature": temperature,
        "min_p": 0.05,
        "start_with_word": True,  # or many replies spend their tokens on repeating the sentence
        "min_tokens": max_tokens // 3,
        "max_tokens": max_tokens,
    }
