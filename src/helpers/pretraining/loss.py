"""The masked-word loss, without the work that a stock model wastes on it."""

from typing import Any

import torch

from helpers.pretraining.forward import masked_vectors

_BLOCK_SCORES = 2**20  # 4 MB of scores stay in the processor's cache.


class _BlockLoss(torch.autograd.Function):
    """Cross-entropy of a linear layer and its gradients, a block of rows at a time."""

    @staticmethod
    def forward(ctx: Any, hidden: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor, targets: torch.Tensor) -> Any:
        total = bias.new_zeros(())
        d_weight, d_bias = torch.zeros_like(weight), torch.zeros_like(bias)
        if torch.is_autocast_enabled("cpu"):
            hidden, weight, bias = hidden.bfloat16(), weight.bfloat16(), bias.bfloat16()
        d_hidden = torch.empty_like(hidden)
        size = max(32, _BLOCK_SCORES // len(weight))
        for rows, wanted, d_rows in zip(hidden.split(size), targets.split(size), d_hidden.split(size), strict=True):
            right = (torch.arange(len(rows)), wanted)
            scores = torch.addmm(bias, rows, weight.T)
            error = scores.softmax(dim=1)
            # log p(target), through the likeliest word, whose probability cannot underflow.
            total -= (scores[right].float() - scores.amax(dim=1) + error.amax(dim=1).float().log()).sum()
            error[right] -= 1
            torch.mm(error, weight, out=d_rows)
            d_weight += error.T @ rows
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

    def forward(
        self, inputs: torch.Tensor, positions: torch.Tensor, targets: torch.Tensor, *shortlist: torch.Tensor
    ) -> Any:
        """With the two parts of a `Shortlist`, only its pieces are scored."""
        model, targets = self.model, targets.flatten()
        if model.config.model_type == "bert":
            hidden = model.base_model(input_ids=inputs).last_hidden_state
            masked = model.cls.predictions.transform(hidden.take_along_dim(positions[..., None], 1).flatten(0, 1))
        else:
            masked = model.head(masked_vectors(model.base_model, inputs, positions))
        weight, bias = model.get_output_embeddings().weight, model.get_output_embeddings().bias
        if shortlist:
            pieces, chances = shortlist
            weight, bias = weight.index_select(0, pieces), bias.index_select(0, pieces) - chances.log()
            targets = torch.searchsorted(pieces, targets)
        if self.blocks and masked.is_cpu and torch.is_grad_enabled():
            return _BlockLoss.apply(masked, weight, bias, targets)  # type: ignore[no-untyped-call]
        return torch.nn.functional.cross_entropy(torch.nn.functional.linear(masked, weight, bias), targets)
