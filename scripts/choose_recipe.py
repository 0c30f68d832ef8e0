"""Short trials of corpus, vocabulary, depth and loss, judged on validation text alone. No probe is run.

python scripts/choose_recipe.py RUN [TRIAL...]     RUN keeps the corpora and finished trials

With every trial finished, it writes `data/reference/recipes/trials.csv`, which the pretraining chapter shows.
"""

import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

from biasbook.files.writing import write_json
from biasbook.probing.packs import load_pack
from helpers.pretraining.corpus import read_lines
from helpers.pretraining.stages import TEXT, TRAINER, prepare_corpus, tokenize_corpus
from helpers.pretraining.trainer import train
from helpers.runs.folder import Results, Run, prepare, reference
from helpers.runs.parameters import Recipe, load

# Corpus, vocabulary, layers, rivals, and the tokens that take about the same time.
TRIALS = {
    "books and modern text": ("open-modern", 8192, 2, 3072, 3_000_000),
    "twice the vocabulary": ("open-modern", 16384, 2, 3072, 3_000_000),
    "a third layer": ("open-modern", 8192, 3, 3072, 2_200_000),
    "books alone": ("open", 8192, 2, 3072, 3_000_000),
    "every piece scored": ("open-modern", 8192, 2, 0, 2_000_000),
}
WORDS, CONTEXT = 1500, 15


def unseen_lines(folders: dict[str, Path]) -> dict[str, list[str]]:
    """The two corpora are split differently, so only lines that neither trains on can judge both."""
    trained = {line for folder in folders.values() for line in read_lines(folder / "train.txt")}
    old = {line for split in ("train", "validation", "test") for line in read_lines(folders["open"] / f"{split}.txt")}
    lines = [line for line in read_lines(folders["open-modern"] / "validation.txt") if line not in trained]
    lines += [line for line in read_lines(folders["open"] / "validation.txt") if line not in trained]
    return {"books": [line for line in lines if line in old], "modern": [line for line in lines if line not in old]}


@torch.no_grad()
def loss_per_word(folder: Path, lines: list[str]) -> float:
    """Nats for a hidden word, given piece by piece (Kauf and Ivanova, 2023), so that vocabularies compare."""
    model, tokenizer = AutoModelForMaskedLM.from_pretrained(folder).float(), AutoTokenizer.from_pretrained(folder)
    words, total = " ".join(lines).split(), 0.0
    for at in np.random.default_rng(0).integers(CONTEXT, len(words) - CONTEXT, WORDS):
        parts = (words[at - CONTEXT : at], words[at : at + 1], words[at + 1 : at + 1 + CONTEXT])
        before, word, after = tokenizer([" ".join(part) for part in parts], add_special_tokens=False)["input_ids"]
        before, after = [tokenizer.cls_token_id, *before], [*after, tokenizer.sep_token_id]
        rows = [before + word[:i] + [tokenizer.mask_token_id] * (len(word) - i) + after for i in range(len(word))]
        hidden = model.base_model(torch.tensor(rows)).last_hidden_state[:, len(before) :].diagonal().T
        total += torch.nn.functional.cross_entropy(model.decoder(model.head(hidden)), torch.tensor(word)) * len(word)
    return float(total / WORDS)


def timed(recipe: Recipe, tokens: Path, folder: Path) -> None:
    started = time.process_time()
    train(recipe, tokens, folder)
    write_json(folder / "seconds.json", time.process_time() - started)


def main(folder: Path, names: list[str]) -> None:
    parameters = load("laptop")
    prepare(folder)
    run, pack = Run(folder, "recipes", parameters.model_dump(), {}), load_pack("nl")
    texts = {name: prepare_corpus(run, pack, name, 0, 0) for name in ("open-modern", "open")}
    rows = []
    for name in names or TRIALS:
        corpus, size, layers, rivals, budget = TRIALS[name]
        text = texts[corpus]
        tokens = run.stage("tokens", {"text": text.name, "size": size}, partial(tokenize_corpus, text, size), TEXT)
        recipe = replace(Recipe.of(parameters), layers=layers, rivals=rivals, train_tokens=budget, checkpoints=2)
        trained = run.stage("trial", recipe.key | {"tokens": tokens.name}, partial(timed, recipe, tokens), TRAINER)
        last = trained / f"step-{recipe.steps(budget)}"
        losses = {f"loss on {kind}": loss_per_word(last, lines) for kind, lines in unseen_lines(texts).items()}
        about = {"trial": name, "corpus": corpus, "vocabulary": size, "layers": layers, "tokens": budget}
        rows.append(about | {"seconds": Results(trained).json("seconds")} | losses)
        print(rows[-1], flush=True)
    if not names:
        (target := reference().folder / "recipes").mkdir(exist_ok=True)
        pd.DataFrame(rows).to_csv(target / "trials.csv", index=False, float_format="%.4g", lineterminator="\n")


if __name__ == "__main__":
    if not sys.argv[1:]:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
