"""Train the sentence classifier: python scripts/train_classifier.py REVIEWS [--try]

REVIEWS is a folder with prag.csv, review_paper_mapping.csv and splits.csv of F1000RD (Kuznetsov et al., 2022;
CC BY-SA 4.0), from data/simple of https://github.com/UKPLab/f1000rd at commit 77555d5. The word vectors start as
the input embeddings of all-MiniLM-L6-v2 (Apache 2.0), which is downloaded.

Thresholds are chosen by cross-validation, without the test papers and sentences. `--try` stops there, to try settings.
Otherwise this rewrites data/feedback/classifier/weights.npz, and then reviews.csv, its answers on the test papers.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file
from sklearn.metrics import f1_score
from torch import nn

from biasbook.files.hashes import draw
from biasbook.files.places import data_path
from biasbook.measures import Lexicon
from biasbook.measures.checking import REVIEW_LABELS, agreement, answers, review_sentences, school_sentences
from biasbook.measures.classifier import cutter_for, piece_means, tokenise
from biasbook.measures.keywords import SHARES
from biasbook.measures.sentences import Tokens

ENCODER, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
COMPONENTS, WIDTH, FILTERS = 256, 32, 96
EPOCHS, BATCH, RATE, DECAY = 14, 64, 4e-3, 0.05
WORD_DROPOUT, DIMENSION_DROPOUT, FILTER_DROPOUT = 0.1, 0.3, 0.4
SCHOOL_WEIGHT, FOLDS, SEED = 2, 4, 0
SIDE_LABELS = ["Todo", "Recap", "Other", "Structure"]  # learnt on the way, at half weight, and not kept


def training_set(reviews: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The sentences with their folds, and their labels: 1, 0, or NaN where a source does not say."""
    reviews, school = reviews[reviews.split != "test"], school_sentences().query("split == 'train'")
    reviews = reviews.assign(source="reviews", **{label: reviews.label == label for label in SIDE_LABELS})
    table = pd.concat([reviews, school], ignore_index=True)
    labels = table[[*SHARES, *SIDE_LABELS]].astype(float)
    labels.loc[table.source == "written review", [name for name in SHARES if name not in REVIEW_LABELS]] = np.nan
    labels.loc[table.label.isin(["Strength", "Recap", "Structure"]), ["asks", "corrects"]] = 0
    return table.assign(fold=[draw(SEED, unit) % FOLDS for unit in table.paper_id.fillna(table.text)]), labels


def starting_vectors(tokens: Tokens) -> tuple[list[str], np.ndarray]:
    """The encoder's pieces, and their embeddings on the main axes of the training words."""
    files = [hf_hub_download(ENCODER, name, revision=REVISION) for name in ("vocab.txt", "model.safetensors")]
    pieces = Path(files[0]).read_text("utf-8").removesuffix("\n").split("\n")
    vectors = load_file(files[1])["embeddings.word_embeddings.weight"]
    vectors = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    words, weights = piece_means(tokens.vocabulary, cutter_for(pieces)) @ vectors, np.log1p(np.bincount(tokens.ids))
    axes = np.linalg.eigh(np.cov(words.T, aweights=weights))[1][:, -COMPONENTS:]
    centre = np.average(words, axis=0, weights=weights)
    return pieces, ((vectors - centre) @ axes / ((words - centre) @ axes).std()).astype(np.float32)


class Network(nn.Module):
    """`helpers.measures.classifier.Classifier`, with the narrowing of the word vectors still to be learnt."""

    def __init__(self, words: torch.Tensor) -> None:
        super().__init__()
        self.words, self.narrow = words, nn.Linear(COMPONENTS, WIDTH, bias=False)
        self.filters, self.out = nn.Linear(3 * WIDTH, FILTERS), nn.Linear(2 * FILTERS, len(SHARES) + len(SIDE_LABELS))

    def forward(self, sentences: list[torch.Tensor]) -> torch.Tensor:
        ids = nn.utils.rnn.pad_sequence(sentences, batch_first=True, padding_value=-1)
        kept = nn.functional.dropout(torch.ones(len(ids), COMPONENTS, 1), DIMENSION_DROPOUT, self.training)
        words = self.words[ids] @ (kept * self.narrow.weight.T)
        if self.training:
            words = words * (torch.rand(*ids.shape, 1) > WORD_DROPOUT)
        real = (ids[:, 2:] >= 0).unsqueeze(2)
        responses = self.filters(torch.cat([words[:, :-2], words[:, 1:-1], words[:, 2:]], 2)).relu() * real
        pooled = torch.cat([responses.amax(1), responses.sum(1) / real.sum(1)], 1)
        return self.out(nn.functional.dropout(pooled, FILTER_DROPOUT, self.training))


def fit(words: torch.Tensor, sentences: list[torch.Tensor], labels: pd.DataFrame) -> Network:
    """On the rows that `labels` has. Sentences of about one length share a batch."""
    torch.manual_seed(SEED)
    dice, network, rows = np.random.default_rng(SEED), Network(words), labels.index.to_numpy()
    targets = torch.tensor(labels.fillna(0).to_numpy(np.float32))
    weights = labels.notna().to_numpy(np.float32) * np.where(labels.columns.isin(SHARES), 1, 0.5)
    weights = torch.tensor(weights * np.where(labels.mechanics.notna(), SCHOOL_WEIGHT, 1)[:, None])
    rare = torch.tensor(np.where(labels.columns.isin(SHARES), 2.5, 1))
    optimiser, batches = torch.optim.AdamW(network.parameters(), RATE, weight_decay=DECAY), len(rows) // BATCH
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, EPOCHS * batches)
    lengths = np.array([len(sentences[row]) for row in rows])
    for _ in range(EPOCHS):
        by_length = np.array_split(np.argsort(lengths + dice.normal(0, 4, len(rows))), batches)
        for batch in (by_length[at] for at in dice.permutation(batches)):
            scores = network([sentences[row] for row in rows[batch]])
            loss = nn.functional.binary_cross_entropy_with_logits(
                scores, targets[batch], weights[batch], pos_weight=rare
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
    return network.eval().requires_grad_(False)


def thresholds(table: pd.DataFrame, labels: pd.DataFrame, scores: pd.DataFrame) -> pd.Series:
    """For each measure, the cut with the best F1 out of fold, averaged over reviews and school feedback."""
    cuts, chosen = np.arange(-1.5, 1.6, 0.25), {}
    for name in SHARES:
        domains = {"school": ~table.source.str.contains("review")}
        domains |= {"reviews": table.source == "reviews"} if name in REVIEW_LABELS else {}
        f1 = {
            key: [f1_score(labels[name][rows], scores[name][rows] > cut) for cut in cuts]
            for key, rows in domains.items()
        }
        by_cut = pd.DataFrame(f1, cuts)
        chosen[name] = by_cut.mean(axis=1).rolling(3, center=True).mean().idxmax()
        print(f"{name}: threshold {chosen[name]}, cross-validated F1 {by_cut.loc[chosen[name]].round(3).to_dict()}")
    return pd.Series(chosen)


def save(network: Network, pieces: list[str], vectors: np.ndarray, cuts: pd.Series, path: Path) -> None:
    narrow = vectors @ network.narrow.weight.numpy().T
    scale = np.abs(narrow).max(axis=0) / 127
    np.savez_compressed(
        path,
        pieces=np.frombuffer("\n".join(pieces).encode(), np.uint8),
        vectors=(narrow / scale).round().astype(np.int8),
        scale=scale,
        filters=network.filters.weight.numpy().T.copy(),
        filter_bias=network.filters.bias.numpy(),
        weights=network.out.weight.numpy()[: len(SHARES)].T.copy(),
        bias=network.out.bias.numpy()[: len(SHARES)] - cuts.to_numpy(np.float32),
    )


def main(folder: Path, *, only_try: bool) -> None:
    reviews = review_sentences(folder)
    table, labels = training_set(reviews)
    tokens = tokenise(table.text)
    pieces, vectors = starting_vectors(tokens)
    words = torch.tensor(piece_means(tokens.vocabulary, cutter_for(pieces)) @ vectors)
    sentences = list(torch.tensor(tokens.ids).long().split(tokens.lengths.tolist()))
    worded, scores = tokens.lengths > 2, labels * 0 - np.inf
    for fold in range(FOLDS):
        network, rows = fit(words, sentences, labels[worded & (table.fold != fold)]), worded & (table.fold == fold)
        scores.loc[rows] = network([sentences[row] for row in table.index[rows]]).numpy()
    cuts = thresholds(table, labels, scores)
    if only_try:
        return
    out = data_path("feedback", "classifier")
    save(fit(words, sentences, labels[worded]), pieces, vectors, cuts, out / "weights.npz")
    tested = answers(reviews[reviews.split == "test"], Lexicon(), list(REVIEW_LABELS))
    counts = tested.groupby(["measure", "kind", "paper_id", "label", "true", "found"], sort=False).size()
    counts.rename("sentences").to_csv(out / "reviews.csv", lineterminator="\n")
    print(agreement(tested, "paper_id").round(3).to_string(index=False))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), only_try="--try" in sys.argv)
