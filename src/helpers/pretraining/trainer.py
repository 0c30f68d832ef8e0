"""The training loop: resumable, and the same on a CPU, a GPU or many of either.

`accelerate launch -m helpers.pretraining.trainer JOB` runs it in several processes.
"""

import json
import math
import platform
import sys
import time
from pathlib import Path
from typing import Any

import pandas as pd
import torch
import transformers
from accelerate import Accelerator, PartialState

from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.files.progress import progress
from biasbook.files.writing import whole_file, write_json
from biasbook.probing.embedders._transformer import vocabulary_hash
from helpers.pretraining.batches import (
    VALIDATION_TOKENS,
    Batch,
    piece_shares,
    shortlist,
    training_batch,
    validation_batch,
)
from helpers.pretraining.loss import MaskedLoss
from helpers.pretraining.model import Together, new_model, new_optimizers, start_at_frequencies
from helpers.pretraining.schedule import checkpoint_steps, rate_factor
from helpers.pretraining.tokenizer import SPECIAL_ROLES, read_tokens
from helpers.runs.parameters import Recipe

_SAVE_SECONDS = 120


def bfloat16_pays(recipe: Recipe) -> bool:
    """Without its own instructions a CPU emulates bfloat16 slowly, and narrow matrices gain nothing from them."""
    return (
        recipe.architecture == "rotary"
        and recipe.width >= 128
        and torch.cpu.get_capabilities().get("avx512_bf16", False)
    )


def train(recipe: Recipe, tokens: Path, folder: Path) -> Any:
    """Train on `tokens` (tokenizer.json, train.bin, validation.bin), or go on where `folder` stopped.

    Writes a half-precision checkpoint per `step-N` folder, losses.csv and summary.json. Returns the model.
    """
    transformers.logging.disable_progress_bar()
    cuda = torch.cuda.is_available()
    precision = "no" if not cuda else "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    accelerator = Accelerator(cpu=not cuda, mixed_precision=precision)
    rank, processes, device = accelerator.process_index, accelerator.num_processes, accelerator.device
    halves = not cuda and bfloat16_pays(recipe)
    if recipe.train_batch % processes:
        raise UserError(f"train_batch ({recipe.train_batch}) must be a multiple of the {processes} processes.")

    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(tokens / "tokenizer.json"), model_max_length=512, **SPECIAL_ROLES
    )
    vocabulary = len(tokenizer)
    text = read_tokens(tokens / "train.bin")
    most = min(VALIDATION_TOKENS, recipe.train_tokens)  # A trial of a few steps should not wait for validation.
    held_out = validation_batch(read_tokens(tokens / "validation.bin"), recipe.sequence_length, vocabulary, most)
    steps, shares = recipe.steps(len(text)), piece_shares(text, vocabulary)
    kept = set(checkpoint_steps(steps, recipe.checkpoints))

    model = new_model(recipe, vocabulary).to(device)
    if recipe.architecture == "rotary":
        start_at_frequencies(model, text)
    model.config.tokenizer_hash = vocabulary_hash(tokenizer.get_vocab())
    optimizers = new_optimizers(model, recipe)
    peaks = [group["lr"] for optimizer in optimizers for group in optimizer.param_groups]
    folder.mkdir(parents=True, exist_ok=True)
    state: dict[str, Any] = {"step": 0, "rows": [], "recent": [], "seconds": 0.0}
    if (folder / "state.pt").exists():
        state = torch.load(folder / "state.pt", map_location="cpu")
        model.load_state_dict(state.pop("model"))
        for optimizer, saved in zip(optimizers, state.pop("optimizers"), strict=True):
            optimizer.load_state_dict(saved)
    loss_of = accelerator.prepare(MaskedLoss(model))
    together = accelerator.prepare(Together(optimizers), device_placement=[False])  # Placing would copy the groups.
    parameters = list(model.parameters())

    def checkpoint(step: int) -> None:
        with accelerator.autocast():
            validation = validation_loss(model, held_out)
        _stop_unless_finite(validation, step)
        row = {"step": step, "tokens": step * recipe.step_tokens, "epoch": step * recipe.step_tokens / len(text)}
        recent = state["recent"][-50:]
        state["rows"].append(row | {"train": sum(recent) / len(recent) if recent else None, "validation": validation})
        state["recent"] = []
        _save_half(model, folder / f"step-{step}")
        tokenizer.save_pretrained(folder / f"step-{step}")

    if rank == 0 and not state["rows"]:
        checkpoint(0)
    pending: list[torch.Tensor] = []
    last_save = time.monotonic()
    remaining = range(state["step"], steps)
    for step in progress(remaining, desc="training") if rank == 0 else remaining:
        started = time.monotonic()
        if recipe.architecture == "bert":
            torch.manual_seed(draw("dropout", recipe.seed, step, rank))
        for group, peak in zip(together.param_groups, peaks, strict=True):
            group["lr"] = peak * rate_factor(step, steps)
        batch = training_batch(text, recipe, vocabulary, step)
        rivals = shortlist(batch, shares, recipe, step) if recipe.rivals else ()
        parts = [*(part[rank::processes] for part in batch), *rivals]
        with torch.autocast("cpu", enabled=halves):
            loss = loss_of(*(torch.from_numpy(part).to(device, non_blocking=True) for part in parts))
        accelerator.backward(loss)
        accelerator.clip_grad_norm_(parameters, 1.0)
        together.step()
        together.zero_grad()
        pending.append(loss.detach())

        done = step + 1
        if done % 10 == 0 or done in kept:  # Reading a loss makes the CPU wait for the GPU.
            losses = accelerator.reduce(torch.stack(pending), "mean").tolist()
            _stop_unless_finite(sum(losses), done)
            state["recent"], pending = (state["recent"] + losses)[-50:], []
        state["seconds"] += time.monotonic() - started
        if rank == 0 and done in kept:
            checkpoint(done)
        if rank == 0 and not pending and (done in kept or time.monotonic() - last_save > _SAVE_SECONDS):
            weights = {"model": model.state_dict(), "optimizers": [each.state_dict() for each in optimizers]}
            with whole_file(folder / "state.pt") as scratch:
                torch.save(state | weights | {"step": done}, scratch)
            last_save = time.monotonic()

    if rank == 0:
        pd.DataFrame(state["rows"]).to_csv(folder / "losses.csv", index=False)
        summary = {
            "hardware": torch.cuda.get_device_name() if cuda else f"CPU ({platform.machine()})",
            "processes": processes,
            "precision": "mixed bf16" if halves else "fp32" if precision == "no" else f"mixed {precision}",
            "seconds": round(state["seconds"], 1),
            "parameters": model.num_parameters(),
            "vocabulary": vocabulary,
            "torch": torch.__version__,
            "transformers": transformers.__version__,
        }
        write_json(folder / "summary.json", summary)
        (folder / "state.pt").unlink()
    accelerator.wait_for_everyone()
    return model.eval()


@torch.no_grad()
def validation_loss(model: Any, batch: Batch) -> float:
    """Mean loss per masked token, without dropout."""
    was_training = model.training
    loss_of = MaskedLoss(model).eval()
    rows = max(1, 4096 // batch.inputs.shape[1])
    parts = zip(*(torch.from_numpy(part).to(model.device).split(rows) for part in batch), strict=True)
    total = sum(loss_of(*part).item() * len(part[0]) for part in parts)
    model.train(was_training)
    return float(total / len(batch.inputs))


def _stop_unless_finite(loss: float, step: int) -> None:
    if not math.isfinite(loss):
        raise UserError(f"Training stopped: the loss is {loss} at step {step}. Lower learning_rate or muon_rate.")


def _save_half(model: Any, folder: Path) -> None:
    """Tied weights are converted once, so that they stay tied and are stored once."""
    weights = model.state_dict()
    halves = {tensor.data_ptr(): tensor.to("cpu", torch.float16) for tensor in weights.values()}
    model.save_pretrained(folder, state_dict={name: halves[tensor.data_ptr()] for name, tensor in weights.items()})


if __name__ == "__main__":
    _job = Path(sys.argv[1]).resolve()
    _settings = json.loads(_job.read_text(encoding="utf-8"))
    for _folder, _recipe in _settings["recipes"].items():
        train(Recipe(**_recipe), _job.parent / _settings["tokens"], _job.parent / _folder)
    PartialState().destroy_process_group()
