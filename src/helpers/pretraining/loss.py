"""The masked-word loss, without the work that a stock model wastes on it."""

from typing import Any

import torch

_BLOCK_SCORES = 2**20  # 4 MB of scores stay in the processor's cache.


class _BlockLoss(torch.autograd.Function):
    """Cross-entropy of a linear layer and its gradients, a block of rows at a time."""

    @staticmethod
    def forward(ctx: Any, hidden: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, targets: torch.Tensor) -> Any:
        total = hidden.new_zeros(())
        d_hidden, d_weight, d_bias = (torch.zeros_like(tensor) for tensor in (hidden, weight, bias))
        size = max(32, _BLOCK_SCORES // len(weight))
        for rows, wanted, d_rows in zip(hidden.split(size), targets.split(size), d_hidden.split(size), strict=True):
            right = (torch.arange(len(rows)), wanted)
            scores = torch.addmm(bias, rows, weight.T)
            error = scores.softmax(dim=1)
            # log p(target), through the likeliest word, whose probability cannot underflow.
            total -= (scores[right] - scores.amax(dim=1) + error.amax(dim=1).log()).sum()
            error[right] -= 1
            torch.mm(error, weight, out=d_rows)
            d_weight.addmm_(error.T, rows)
            d_bias += error.sum(dim=0)
        ctx.save_for_backward(d_hidden, d_weight, d_bias)
        return total / len(hidden)

    @staticmethod
    def backward(ctx: Any, *outputs: torch.Tensor) -> Any:
        scale = outputs[0] / len(ctx.saved_tensors[0])
        return *(gradient * scale for gradient in ctx.saved_tensors), None


class MaskedLoss(torch.nn.Module):
    """Scores the vocabulary at the masked positions only, and on a CPU does so in blocks."""

    def __init__(self, model: Any, *, blocks: bool = True) -> None:
        super().__init__()
        self.model, self.blocks = model, blocks

    def forward(self, inputs: torch.Tensor, positions: torch.Tensor, targets: torch.Tensor) -> Any:
        model = self.model
        hidden = model.base_model(input_ids=inputs).last_hidden_state
        masked = hidden.gather(1, positions[..., None].expand(-1, -1, hidden.shape[-1])).flatten(0, 1)
        masked = (model.cls.predictions.transform if model.config.model_type == "bert" else model.head)(masked)
        decoder = model.get_output_embeddings()
        if self.blocks and masked.is_cpu and torch.is_grad_enabled():
            return _BlockLoss.apply(masked, decoder.weight, decoder.bias, targets.flatten())  # type: ignore[no-untyped-call]
        return torch.nn.functional.cross_entropy(decoder(masked), targets.flatten())
