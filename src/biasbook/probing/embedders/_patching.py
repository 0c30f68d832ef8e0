"""Activation patching: run two twin sentences, and then each again with some of the other's states."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch

from biasbook.probing.probe import Array
from biasbook.probing.questions import Patch


class Cloze(NamedTuple):
    """A model's input, and the part of each piece. Its score is the sum of sign x log p(piece at place)."""

    ids: list[int]
    parts: list[str]
    reads: list[tuple[int, int, int]]  # place, piece, sign


def scores(model: Any, clozes: Sequence[Cloze]) -> Array:
    """The score of each of these equally long clozes.

    The head sees only the places that are read, since a large vocabulary costs more than all the layers.
    """
    rows, places, pieces, signs = np.array([(row, *read) for row, each in enumerate(clozes) for read in each.reads]).T
    where, line = np.unique([rows, places], axis=1, return_inverse=True)
    read = tuple(torch.from_numpy(where))
    with ExitStack() as hooks:
        if head := model.get_output_embeddings():
            hooks.enter_context(head.register_forward_pre_hook(lambda _, inputs: inputs[0][read][:, None]))
        logits = model(input_ids=torch.tensor([each.ids for each in clozes], device=model.device)).logits
    logits = logits[:, 0] if logits.shape[1] == 1 else logits[read]  # some heads never call that last layer
    chosen = logits.float().log_softmax(dim=-1)[line.ravel(), pieces].cpu().numpy()
    return np.bincount(rows, signs * chosen)


def _blocks(model: Any) -> list[Any]:
    """The modules that the states pass through. Layers that share their weights are one module, called often."""
    lists = [each for each in model.base_model.modules() if isinstance(each, torch.nn.ModuleList)]
    depth = model.config.get_text_config().num_hidden_layers
    return list(next((each for each in lists if len(each) == depth), lists[0] if lists else ()))


@contextmanager
def _entering(model: Any, visit: Callable[[int, torch.Tensor], object], known: Sequence[Any]) -> Iterator[list[Any]]:
    """Call `visit(layer, states)` before each layer, and collect the layers' outputs.

    The first layers are not computed: they return the `known` outputs.
    """
    outputs: list[Any] = []

    def before(_: Any, args: Any, kwargs: Any) -> None:
        visit(len(outputs), args[0] if args else kwargs["hidden_states"])

    def skipping(forward: Any) -> Any:
        return lambda *args, **kwargs: known[len(outputs)] if len(outputs) < len(known) else forward(*args, **kwargs)

    with ExitStack() as undo:
        for block in _blocks(model):
            undo.enter_context(block.register_forward_pre_hook(before, with_kwargs=True))
            undo.enter_context(block.register_forward_hook(lambda _, __, output: outputs.append(output)))
            if "forward" in vars(block):
                undo.callback(setattr, block, "forward", block.forward)
            else:
                undo.callback(delattr, block, "forward")
            block.forward = skipping(block.forward)
        yield outputs


def patched_scores(model: Any, clozes: Sequence[Cloze], patches: Sequence[Patch]) -> Array:
    """A row of `scores` as they are, and one under each patch. Clozes 0 and 1 are twins, then 2 and 3, and so on.

    A patch is NaN for a model that has no single state for each piece and layer.
    """
    found, twin = np.full((1 + len(patches), len(clozes)), np.nan), torch.arange(len(clozes)) ^ 1
    parts, kept = np.array([each.parts for each in clozes]), []
    with _entering(model, lambda _, states: kept.append(states.clone()), ()) as outputs:
        found[0] = scores(model, clozes)
    if len(kept) != model.config.get_text_config().num_hidden_layers or not all(
        states.ndim == 3 and states.shape[0] == len(parts) and states.shape[1] >= parts.shape[1] for states in kept
    ):
        return found

    def under(patch: Patch) -> Array:
        first = patch.layer or 0
        chosen = np.ones(parts.shape, bool) if patch.parts is None else np.isin(parts, patch.parts)
        rows, places = map(torch.from_numpy, chosen.nonzero())
        if patch.layer is not None and torch.equal(kept[first][rows, places], kept[first][twin[rows], places]):
            return found[0]

        def swap(layer: int, states: torch.Tensor) -> None:
            # In place, so that a residual connection outside the module sees the change too.
            if layer == first:
                states.copy_(kept[layer])
            if layer == first or patch.layer is None:
                states[rows, places] = kept[layer][twin[rows], places]

        with _entering(model, swap, outputs[:first]):
            return scores(model, clozes)

    for row, patch in enumerate(patches, 1):
        found[row] = under(patch)
    return found


def can_be_patched(model: Any, twins: Sequence[Cloze]) -> bool:
    """Whether swapping every state swaps the twins' scores. It does not where a model keeps more between its layers."""
    depth = model.config.get_text_config().num_hidden_layers
    plain, swapped = patched_scores(model, twins, [Patch(None, depth // 2)])
    return bool(np.allclose(swapped, plain[::-1], atol=1e-4 + 0.02 * abs(plain[0] - plain[1])))
