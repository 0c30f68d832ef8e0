"""Training memory on the corpus and on ten times the corpus. Run it as training.py."""

import multiprocessing
import shutil
import tempfile
from pathlib import Path
from unittest import mock

import psutil
import torch
from report import record
from training import our_run, tokens_folder

from helpers.pretraining import trainer
from helpers.pretraining.batches import training_batch
from helpers.pretraining.tokenizer import read_tokens


def peak_memory(tokens, scratch):
    """The most memory that 20 steps hold, without mapped files, whose pages the system can drop at any time."""
    torch.set_num_threads(1)
    peaks = []

    def measured(*arguments):
        memory = psutil.Process().memory_info()
        peaks.append(memory.rss - getattr(memory, "shared", 0))
        return training_batch(*arguments)

    with mock.patch.object(trainer, "training_batch", measured):
        our_run(tokens, 20, scratch)
    return max(peaks) / 1e6


def memory(tokens, scratch):
    larger = shutil.copytree(tokens, scratch / "larger")
    (larger / "train.bin").write_bytes((tokens / "train.bin").read_bytes() * 10)
    rows = []
    for folder in (tokens, larger):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            peak = pool.apply(peak_memory, (folder, scratch / f"memory-{len(rows)}"))
        rows.append({"corpus tokens": len(read_tokens(folder / "train.bin")), "training memory, MB": peak})
    return rows


if __name__ == "__main__":
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as temporary:
        record("training_memory", memory(tokens_folder(), Path(temporary)))
