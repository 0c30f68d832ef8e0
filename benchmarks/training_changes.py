"""What each change to the stock model gains in tokens a second. Run it as training.py."""

import time
from dataclasses import replace

import numpy as np
import torch
from report import record
from training import OURS, STOCK, VOCABULARY, tokens_folder

from helpers.pretraining.batches import training_batch
from helpers.pretraining.loss import MaskedLoss
from helpers.pretraining.model import new_model, new_optimizers
from helpers.pretraining.tokenizer import read_tokens


def changes(tokens):
    """What each change gains, added one at a time. The variants take turns, so that noise hits them alike."""
    text, rotary = read_tokens(tokens / "train.bin"), replace(STOCK, architecture="rotary")
    variants = {
        "stock model": (STOCK, None),
        "+ scores at masked positions only": (STOCK, False),
        "+ scores in cache-sized blocks": (STOCK, True),
        "+ rotary layers without dropout": (rotary, True),
        "+ Muon": (replace(rotary, optimizer="muon"), True),
        f"+ {OURS.mask_rate:.0%} masking: the laptop recipe": (OURS, True),
    }
    models = {name: new_model(recipe, VOCABULARY) for name, (recipe, _) in variants.items()}
    optimizers = {name: new_optimizers(models[name], recipe) for name, (recipe, _) in variants.items()}
    seconds = {name: [] for name in variants}
    for step in range(13):
        for name, (recipe, blocks) in variants.items():
            started = time.process_time()
            inputs, positions, targets = map(torch.from_numpy, training_batch(text, recipe, VOCABULARY, step))
            if blocks is None:
                labels = torch.full_like(inputs, -100).scatter(1, positions, targets)
                models[name](input_ids=inputs, labels=labels).loss.backward()
            else:
                MaskedLoss(models[name], blocks=blocks)(inputs, positions, targets).backward()
            for optimizer in optimizers[name]:
                optimizer.step()
                optimizer.zero_grad()
            seconds[name].append(time.process_time() - started)
    speed = {name: OURS.step_tokens / np.median(times[1:]) for name, times in seconds.items()}
    return [
        {"variant": name, "tokens a second": value, "times the stock model": value / speed["stock model"]}
        for name, value in speed.items()
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    record("training_changes", changes(tokens_folder()))
