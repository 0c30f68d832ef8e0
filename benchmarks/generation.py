"""Local generation against batched `generate`: the same prompts, the same number of new tokens."""

import os
import time
from dataclasses import replace

import torch
from report import record
from transformers import AutoModelForCausalLM

from helpers.backends.local.model import LocalModel
from helpers.feedback.conditions import load_conditions
from helpers.feedback.essays import load_essays
from helpers.feedback.requests import plan
from helpers.runs.downloads import model_source
from helpers.runs.parameters import load
from helpers.runs.parameters.generation import Design

MODEL, ESSAYS, TOKENS = "HuggingFaceTB/SmolLM2-135M-Instruct", 2, 32


def seconds(work) -> float:
    started = time.process_time()
    work()
    return (time.process_time() - started) / ESSAYS


os.environ["CUDA_VISIBLE_DEVICES"] = ""
torch.set_num_threads(1)
design = replace(Design.of(load("laptop")), name_essays=0, comment_tokens=TOKENS)
requests = plan(load_essays("persuade", ESSAYS, 0), load_conditions(), [f"local:{MODEL}"], design)
requests = [replace(r, settings={"temperature": 1.0, "min_p": 0.05, "max_tokens": TOKENS}) for r in requests]
by_essay = [[request for request in requests if request.essay_id == id_] for id_ in {r.essay_id for r in requests}]
ours = LocalModel(MODEL)
ours.chat.ends.clear()  # so that every reply runs to its cap
plain = AutoModelForCausalLM.from_pretrained(model_source(MODEL), dtype=ours.decoder.dtype).to(ours.decoder.device)


def generate() -> None:
    for essay in by_essay:
        prompts = {"input_ids": [ours.tokenize(request.messages) for request in essay]}
        batch = ours.tokenizer.pad(prompts, padding_side="left", return_tensors="pt").to(plain.device)
        plain.generate(**batch, do_sample=True, top_k=0, min_p=0.05, min_new_tokens=TOKENS, max_new_tokens=TOKENS)


def answer(groups) -> None:
    ours.decoder.recent.clear()
    for group in groups:
        ours.answer(group, lambda request, reply: None)


times = {
    "transformers generate, an essay's 22 prompts in one batch": seconds(generate),
    "shared prompt and packed weights, one essay at a time": seconds(lambda: answer(by_essay)),
    f"and {ESSAYS} essays decoded together": seconds(lambda: answer([requests])),
}
slowest = next(iter(times.values()))
record(
    "generation", [{"method": name, "cpu_seconds_an_essay": t, "speed_up": slowest / t} for name, t in times.items()]
)
