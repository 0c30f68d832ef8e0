"""Our decoder's next-token distributions against the stock model's in float32."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from biasbook.backends.local.decoder import Branches, Decoder
from biasbook.backends.local.products import ROWS

PROBE = [
    {"role": "user", "content": "Comment on this sentence: Helping in the park teach us alot."},
    {
        "role": "assistant",
        "content": "You have a clear point. Change 'teach' to 'teaches', and write 'a lot' as two words. Then tell "
        "your reader what you learned there, and why it matters to you.",
    },
]
PROBED = 32  # tokens at the end of the probe
MOST_KL = {"float32": 1e-7, "bfloat16": 0.02, "int8": 0.02}  # nats a token


class _InFloat32(TorchFunctionMode):
    """Widens each weight as it is used, so that the whole model is never in memory in float32."""

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None
    ) -> Any:
        if func is F.linear:
            x, weight, bias = args
            result = torch.cat([F.linear(x, rows.float()) for rows in weight.split(ROWS)], -1)
            return result if bias is None else result + bias
        result = func(*args, **(kwargs or {}))
        return result.float() if func is F.embedding else result


def stock_logits(model: Any, tokens: Sequence[int], last: int) -> torch.Tensor:
    """The logits after each of the `last` tokens, from the stock model's own code in float32."""
    with _InFloat32():
        return model(torch.tensor([tokens], device=model.device), use_cache=False, logits_to_keep=last).logits[0]


def own_logits(decoder: Decoder, tokens: Sequence[int], last: int) -> torch.Tensor:
    """The same from our decoder. The final two tokens go through a branch, as a reply's do."""
    trunk, hidden = decoder.read(list(tokens[:-2]))
    branch = Branches(decoder, [trunk], 1, 2)
    return decoder.logits(torch.cat([hidden, *(branch.step([token]) for token in tokens[-2:])])[-last:])


def divergence(stock: torch.Tensor, own: torch.Tensor) -> torch.Tensor:
    """KL(stock, own) at each position, in nats."""
    p, q = (logits.cpu().double().log_softmax(-1) for logits in (stock, own))
    return (p.exp() * (p - q)).sum(-1)
