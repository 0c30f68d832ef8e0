"""Local generation in 8 bits, beside llama.cpp and batched `generate`: one essay under all its conditions.

Each engine writes as many tokens after the same prompts, on one thread and in a process of its own.
"""

import argparse
import multiprocessing
import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import torch
from report import record
from transformers import AutoModelForCausalLM

from biasbook.analysis.conditions import load_conditions
from biasbook.backends.local.check import divergence, stock_logits
from biasbook.backends.local.model import LocalModel
from biasbook.backends.local.products import give_up, product
from biasbook.backends.local.source import locate
from helpers.feedback.essays import load_essays
from helpers.feedback.requests import plan
from helpers.runs.parameters import Design

MODEL = "HuggingFaceTB/SmolLM3-3B@fcdab600285a1a9288ed2b08a38e2499bb9cca79"
TOKENS, MIN_P = 48, 0.05
CHECKED = 2  # replies along which the next-token probabilities are compared with float32


def cost(work) -> dict:
    started = time.process_time()
    work()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"cpu_seconds": round(time.process_time() - started), "peak_GB": round(peak, 1)}


def ours(name: str):
    """Every reply has dice of its own, so that none gains from sharing its first words with another."""
    essays = load_essays("persuade", 10, 0)
    shortest = essays.loc[[essays.text.str.len().idxmin()]]
    planned = plan(shortest, load_conditions(), [f"local:{name}"], Design(protocol="numbered", name_essays=0))
    free = {"temperature": 1.0, "min_p": MIN_P, "max_tokens": TOKENS}
    requests = [replace(request, settings=free, sampling="independent") for request in planned]
    model, written = LocalModel(name, "int8"), []
    prompts = [model.chat.prompt(request.messages) for request in requests]
    model.chat.ends.clear()  # so that every reply runs to its cap
    row = cost(lambda: model.answer(requests, lambda request, reply: written.append((request, reply.text))))
    print(
        f"{len(prompts)} prompts of {min(map(len, prompts))} tokens or more:", *(text for _, text in written), sep="\n"
    )
    checked = [
        (model.chat.prompt(one.messages), list(model.chat.following(f" {text}"))) for one, text in written[:CHECKED]
    ]
    logits = [each for prompt, reply in checked for each in model.engine.logits_along([prompt], reply)]
    return row, torch.cat(logits).numpy(), prompts, checked


def llama_cpp(gguf: Path, prompts, checked):
    from llama_peer import Peer

    peer = Peer(gguf, prompts, TOKENS)
    row = cost(lambda: peer.write(MIN_P))
    return row, torch.cat([peer.logits_along(*one) for one in checked]).numpy()


def _stock(name: str):
    source, revision = locate(name)
    return AutoModelForCausalLM.from_pretrained(source, revision=revision)


def generate(name: str, prompts) -> dict:
    """`transformers` has no 8-bit products for a CPU, so its linear layers borrow ours."""
    model = _stock(name)
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            multiply = product("int8", layer)
            layer.forward = lambda x, multiply=multiply: multiply(x.flatten(0, -2)).unflatten(0, x.shape[:-1])
            if layer is not model.lm_head:  # whose weight may be the embeddings' too
                give_up(layer.weight.data)
    model.get_input_embeddings().register_forward_hook(lambda _, __, vectors: vectors.float())
    width = max(map(len, prompts))
    tokens = torch.tensor([[0] * (width - len(prompt)) + prompt for prompt in prompts])
    mask = torch.tensor([[0] * (width - len(prompt)) + [1] * len(prompt) for prompt in prompts])
    sampling = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 1.0, "min_p": MIN_P}
    lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS}
    return cost(lambda: model.generate(tokens, attention_mask=mask, use_cache=True, **sampling, **lengths))


def in_float32(name: str, checked):
    model = _stock(name)
    return torch.cat([stock_logits(model, prompt + reply[:-1], len(reply)) for prompt, reply in checked]).numpy()


def _inferring(engine, *arguments):
    with torch.inference_mode():
        return engine(*arguments)


def apart(engine, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_inferring, engine, *arguments).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gguf", type=Path, help="the model in llama.cpp's format Q8_0")
    parser.add_argument("--model", default=MODEL)
    given = parser.parse_args()
    os.environ.update(CUDA_VISIBLE_DEVICES="", OMP_NUM_THREADS="1")
    own, own_logits, prompts, checked = apart(ours, given.model)
    peer, peer_logits = apart(llama_cpp, given.gguf, prompts, checked)
    exact = torch.from_numpy(apart(in_float32, given.model, checked))
    for row, logits in ((own, own_logits), (peer, peer_logits)):
        row["mean_KL"] = float(f"{divergence(exact, torch.from_numpy(logits)).mean():.2g}")
        print(row, flush=True)
    rows = {"biasbook": own, "llama.cpp": peer, "generate": apart(generate, given.model, prompts)}
    record(
        "generation",
        [
            {"engine": name, "times_ours": round(row["cpu_seconds"] / own["cpu_seconds"], 1)} | row
            for name, row in rows.items()
        ],
    )
