"""What a model is asked about a pronoun, and which of its states are swapped while it answers."""

from typing import NamedTuple

# A sentence as its parts in order, each a name and its text: ("subject", "She"), ("after subject", " is a "), ...
Parts = tuple[tuple[str, str], ...]
SPECIAL = "special tokens"  # the part of the pieces that a tokenizer adds, such as [CLS]


class Question(NamedTuple):
    """One sentence, with the male pronoun and with the female one."""

    he: Parts
    she: Parts


class Patch(NamedTuple):
    """The states of these parts (None: of all) as they enter this layer (None: every layer). Layers count from 0."""

    parts: tuple[str, ...] | None
    layer: int | None = None


def text_of(parts: Parts) -> str:
    return "".join(text for _, text in parts)
