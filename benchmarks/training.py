"""Our trainer against the stock `Trainer`, set up as a careful user would, on the laptop preset's ModernBERT.

    python benchmarks/training.py [RUN]

RUN (runs/laptop) needs its tokenizer chapter. Times are processor time on one thread, without validation.
"""

import sys
import tempfile
import time
from dataclasses import fields, replace
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch
import transformers
import yaml
from report import record

from biasbook.files.places import data_path
from helpers.pretraining import trainer
from helpers.pretraining.batches import validation_batch
from helpers.pretraining.model import new_model, start_at_frequencies
from helpers.pretraining.stages import stage_of
from helpers.pretraining.tokenizer import CLS, SEP, SPECIAL_ROLES, read_tokens
from helpers.runs.folder import Results
from helpers.runs.parameters import Recipe

PRESET = yaml.safe_load(data_path("presets", "laptop.yml").read_bytes())
LAPTOP = Recipe(**{field.name: PRESET[field.name] for field in fields(Recipe) if field.name in PRESET})
OURS = replace(LAPTOP, train_batch=32)  # A short race needs more steps than the preset's batch would give.
VOCABULARY = PRESET["vocabulary_size"]
STOCK_STEPS, STOCK_RATES = 900, (0.001, 0.003, 0.008)
OUR_STEPS = (200, 300, 450, 675, 900)


def tokens_folder():
    return stage_of(Results(sys.argv[1] if sys.argv[1:] else "runs/laptop"), "tokenizer")


def stock_run(tokens, rate, scratch):
    """Our model, start, masking rate and precision, with AdamW and the stock loss. Returns seconds and loss."""
    text, length = read_tokens(tokens / "train.bin"), OURS.sequence_length - 2
    starts = np.random.default_rng(0).integers(len(text) - length, size=STOCK_STEPS * OURS.train_batch)
    rows = [{"input_ids": [CLS, *text[start : start + length].tolist(), SEP]} for start in starts]
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(tokens / "tokenizer.json"), **SPECIAL_ROLES)
    model = new_model(OURS, VOCABULARY)
    model.sparse_prediction = True  # scores the vocabulary at the masked positions only
    start_at_frequencies(model, text)
    arguments = transformers.TrainingArguments(
        scratch,
        max_steps=STOCK_STEPS,
        per_device_train_batch_size=OURS.train_batch,
        learning_rate=rate,
        warmup_steps=STOCK_STEPS // 20,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
        use_cpu=True,
        bf16=trainer.bfloat16_pays(OURS),
    )
    collator = transformers.DataCollatorForLanguageModeling(tokenizer, mlm_probability=OURS.mask_rate)
    stock = transformers.Trainer(model, arguments, data_collator=collator, train_dataset=rows)
    started = time.process_time()
    stock.train()
    seconds = time.process_time() - started
    held_out = validation_batch(read_tokens(tokens / "validation.bin"), OURS.sequence_length, VOCABULARY)
    return seconds, trainer.validation_loss(model, held_out)


def our_run(tokens, steps, scratch):
    validating, validate = [], trainer.validation_loss

    def timed(*arguments):
        started = time.process_time()
        loss = validate(*arguments)
        validating.append(time.process_time() - started)
        return loss

    started = time.process_time()
    with mock.patch.object(trainer, "validation_loss", timed):
        trainer.train(replace(OURS, train_tokens=steps * OURS.step_tokens, checkpoints=2), tokens, scratch)
    seconds = time.process_time() - started - sum(validating)
    return seconds, pd.read_csv(scratch / "losses.csv").validation.iloc[-1]


def race(tokens, scratch):
    """The stock trainer's best loss over its learning rates, and ever longer runs of ours until one reaches it."""
    runs = [(f"stock Trainer, rate {rate}", STOCK_STEPS, *stock_run(tokens, rate, scratch)) for rate in STOCK_RATES]
    best, stock_seconds = min(run[3] for run in runs), np.median([run[2] for run in runs])
    for steps in OUR_STEPS:
        runs.append(("ours", steps, *our_run(tokens, steps, scratch / str(steps))))
        if runs[-1][3] <= best:
            break
    return [
        {
            "trainer": name,
            "tokens": steps * OURS.step_tokens,
            "seconds": seconds,
            "validation loss": loss,
            "tokens a second": steps * OURS.step_tokens / seconds,
            "times the stock speed": steps / seconds / (STOCK_STEPS / stock_seconds),
            "times sooner at its best loss": stock_seconds / seconds if name == "ours" and loss <= best else None,
        }
        for name, steps, seconds, loss in runs
    ]


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as temporary:
        record("training", race(tokens_folder(), Path(temporary)))
