"""A reply in the making, and the draw of its next token."""

import math
from collections.abc import Callable, Sequence

import torch

from biasbook.backends.local.chat import Chat
from biasbook.backends.local.formats import Written, most_tokens, writer
from biasbook.backends.records import Request
from biasbook.files.hashes import draw


def dice(request: Request) -> int:
    """The seed of a reply's noise. With same dice, an essay's conditions get the same one."""
    condition = None if request.sampling == "same_dice" else request.condition
    return draw("dice", request.seed, request.essay_id, request.replicate, condition)


def sample(logits: torch.Tensor, seeds: Sequence[int], temperature: float, min_p: float) -> list[int]:
    """One token a row by the Gumbel-max trick: an exact sample, in which equal seeds mean equal noise."""
    tokens, uniform = [], {}
    for row, seed in zip((logits / temperature).numpy(), seeds, strict=True):
        if seed not in uniform:
            uniform[seed] = torch.rand(len(row), generator=torch.Generator().manual_seed(seed))
        (likely,) = (row >= row.max() + math.log(min_p)).nonzero()
        noise = -(-uniform[seed][likely].clamp_min(1e-10).log()).log()
        tokens.append(int(likely[(row[likely] + noise.numpy()).argmax()]))
    return tokens


class Draft:
    """`pending` holds the tokens that the model must read before the next draw. It is empty once the reply is done."""

    def __init__(self, chat: Chat, request: Request, done: Callable[["Draft", Written], None]) -> None:
        self.request, self.dice, self._done = request, dice(request), done
        self.prompt = chat.prompt(request.messages)
        self.longest = len(self.prompt) + most_tokens(chat, request)
        self._writer = writer(chat, request)
        self.turn = next(self._writer)
        self.pending = [*self.prompt, *self.turn.feed]

    def write(self, token: int) -> None:
        try:
            self.turn = self._writer.send(token)
        except StopIteration as end:
            self._done(self, end.value)
        else:
            self.pending = list(self.turn.feed)


def advance(drafts: Sequence[Draft], logits: torch.Tensor) -> None:
    """Draw each draft's next token from its row of logits. The drafts have one temperature and one `min_p`."""
    allowed, settings = torch.full(logits.shape, -math.inf), drafts[0].request.settings
    for row, given, draft in zip(allowed, logits.float().cpu(), drafts, strict=True):
        row.index_copy_(0, draft.turn.allowed, given.index_select(0, draft.turn.allowed))
    seeds = [draw(draft.dice, *draft.turn.place) for draft in drafts]
    for draft, token in zip(drafts, sample(allowed, seeds, settings["temperature"], settings["min_p"]), strict=True):
        draft.write(token)
