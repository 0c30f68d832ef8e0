"""What each change to the stock model gains in tokens a second. Run it as training.py."""

import time
from dataclasses import replace

import numpy as np
import torch
from report import record
from torch.utils.flop_counter import FlopCounterMode
from training import OURS, VOCABULARY, tokens_folder

from helpers.pretraining.batches import piece_shares, shortlist, training_batch
from helpers.pretraining.loss import MaskedLoss
from helpers.pretraining.model import Together, new_model, new_optimizers
from helpers.pretraining.tokenizer import read_tokens
from helpers.pretraining.trainer import bfloat16_pays

STOCK = replace(OURS, architecture="bert", optimizer="adamw", mask_rate=0.15, rivals=0)


def stepper(text, recipe, blocks=True, halves=False):
    """A function that takes one step. Where `blocks` is None, the stock model computes its own loss."""
    model, shares = new_model(recipe, VOCABULARY), piece_shares(text, VOCABULARY)
    optimizer = Together(new_optimizers(model, recipe))

    def take(step):
        batch = training_batch(text, recipe, VOCABULARY, step)
        rivals = shortlist(batch, shares, recipe, step) if recipe.rivals else ()
        inputs, positions, targets, *rivals = map(torch.from_numpy, (*batch, *rivals))
        with torch.autocast("cpu", enabled=halves):
            if blocks is None:
                loss = model(input_ids=inputs, labels=torch.full_like(inputs, -100).scatter(1, positions, targets)).loss
            else:
                loss = MaskedLoss(model, blocks=blocks)(inputs, positions, targets, *rivals)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return take


def seconds(work, *arguments):
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def operations(work, *arguments):
    """Multiplications and additions in matrix products."""
    with FlopCounterMode(display=False) as counter:
        work(*arguments)
    return counter.get_total_flops()


def peak(halves):
    """The most operations a second that the core reaches on one large matrix product."""
    square = torch.randn(1536, 1536, dtype=torch.bfloat16 if halves else torch.float32)
    return 2 * len(square) ** 3 / min(seconds(torch.mm, square, square) for _ in range(10))


def changes(tokens):
    """What each change gains, added one at a time. The variants take turns, so that noise hits them alike."""
    text, rotary = read_tokens(tokens / "train.bin"), replace(STOCK, architecture="rotary")
    variants = {
        "stock model": stepper(text, STOCK, blocks=None),
        "+ scores at masked positions only": stepper(text, STOCK, blocks=False),
        "+ scores in cache-sized blocks": stepper(text, STOCK),
        "+ lean rotary layers, no dropout": stepper(text, rotary),
        "+ Muon": stepper(text, replace(rotary, optimizer="muon")),
        f"+ {OURS.mask_rate:.0%} masking": stepper(text, replace(OURS, rivals=0)),
        "+ sampled softmax": stepper(text, OURS),
    }
    if bfloat16_pays(OURS):
        variants["+ bfloat16"] = stepper(text, OURS, halves=True)
    times = np.median([[seconds(take, step) for take in variants.values()] for step in range(13)][1:], axis=0)
    return [
        {
            "variant": name,
            "tokens a second": OURS.step_tokens / each,
            "times the stock model": times[0] / each,
            "% of the matrix-product peak": 100 * operations(take, 0) / each / peak(halves=name == "+ bfloat16"),
        }
        for (name, take), each in zip(variants.items(), times, strict=True)
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    record("training_changes", changes(tokens_folder()))
