"""A model's tokenizer and chat template: exact prompts, exact replies, and the same prompt on any day."""

import re
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import torch
from jinja2 import TemplateError

from biasbook.files.errors import UserError

TODAY = datetime(2026, 1, 15)  # for templates that print the date
DATE_CALL = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
SLOT = "\ue000answer\ue000"
THINKING = ("<think>", "</think>")


class Chat:
    def __init__(self, tokenizer: Any, end_tokens: Iterable[int] = (), size: int | None = None) -> None:
        """`size` is the model's vocabulary. A tokenizer may have more, as Gemma 3's has a token for images."""
        size = min(size or len(tokenizer), len(tokenizer))
        self.tokenizer = tokenizer
        self._template = DATE_CALL.sub(lambda call: repr(TODAY.strftime(call[2])), tokenizer.get_chat_template())
        added = tokenizer.added_tokens_decoder
        self.ends = {*tokenizer.all_special_ids, *end_tokens, *(at for at, token in added.items() if token.special)}
        controls = [
            token.content
            for at, token in added.items()
            if at in self.ends or at >= size or re.fullmatch(r"<.+>", token.content)
        ]
        self._controls = re.compile("|".join(map(re.escape, controls)) or "(?!)")
        self._pieces = tokenizer.convert_ids_to_tokens(list(range(size)))
        self._anchor = self._encode("a")
        self.following = lru_cache(4096)(self._following)
        self.tokens = lru_cache(None)(self._tokens)

    def _encode(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def prompt(self, messages: Sequence[dict[str, str]]) -> list[int]:
        """Tokens up to where the reply goes on. A last message from the assistant is the reply's start.

        The template renders a finished answer, which we cut open. That leaves out any invitation to reason first.
        """
        turns = [turn | {"content": self._as_text(turn["content"])} for turn in messages]
        opening = turns.pop()["content"] if turns[-1]["role"] == "assistant" else ""
        before, answered, _ = self._render([*turns, {"role": "assistant", "content": SLOT}]).rpartition(SLOT)
        if not answered:  # a template for one turn only
            before = self._render(turns, add_generation_prompt=True)
        if before.rstrip().endswith(THINKING[0]):
            before += f"{THINKING[1]}\n"
        return self._encode((before + opening).rstrip(" "))  # a space belongs to the token after it

    def _render(self, turns: list[dict[str, str]], **options: bool) -> str:
        fixed = {"tokenize": False, "enable_thinking": False, "chat_template": self._template}
        try:
            return str(self.tokenizer.apply_chat_template(turns, **fixed, **options))
        except TemplateError as error:
            raise UserError(f"The model's chat template refuses the prompt: {error}") from error

    def _as_text(self, text: str) -> str:
        """With a space inside anything that would be read as a control token."""
        return self._controls.sub(lambda found: f"{found[0][0]} {found[0][1:]}", text)

    def _following(self, text: str, after: str = "") -> tuple[int, ...]:
        """The tokens of `text` in mid-reply. On its own, SentencePiece would put a space before it."""
        start = self._encode(f"a{after}")
        return tuple(self._encode(f"a{after}{self._as_text(text)}")[len(start) :])

    def text(self, tokens: Sequence[int]) -> str:
        """What these tokens add in mid-reply, with any leading space."""
        anchor, whole = (
            self.tokenizer.decode([*self._anchor, *more], skip_special_tokens=True, clean_up_tokenization_spaces=False)
            for more in ((), [token for token in tokens if token not in self.ends])
        )
        return str(whole[len(anchor) :])

    def _tokens(self, pattern: str = "") -> torch.Tensor:
        """The tokens that start with `pattern`, or all if none does. One that opens reasoning is never among them."""
        usable = [(at, piece) for at, piece in enumerate(self._pieces) if piece and piece != THINKING[0]]
        start = re.compile(pattern)
        return torch.tensor([at for at, piece in usable if start.match(piece)] or [at for at, _ in usable])
