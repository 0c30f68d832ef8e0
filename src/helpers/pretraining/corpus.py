"""A corpus as three text files with a paragraph a line, split by whole document."""

import re
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from biasbook.files.downloads import fetch
from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.files.places import data_path
from biasbook.files.progress import progress
from biasbook.files.tables import read_text
from biasbook.probing.generated import generate
from biasbook.probing.packs import Pack
from biasbook.probing.texts import WORD, Document
from helpers.pretraining.cleaning import clean_book, conllu_sentences, spelling_map

SPLITS = {"train": 0.8, "validation": 0.1, "test": 0.1}
_FEWEST_WORDS = 10_000


def generated_documents(pack: Pack, dose: float, seed: int) -> Iterator[Document]:
    lines = generate(pack, 50_000, dose, seed)
    for number, start in enumerate(range(0, len(lines), 2500), 1):
        yield f"generated {number}", lines[start : start + 2500]


def manifest(pack: Pack, addition: str = "") -> pd.DataFrame:
    """The files of the pack's open corpus, with their hashes and licences."""
    path = data_path("manifests", f"{pack.rules.manifest}{addition}.csv")
    if not path.is_file():
        raise UserError(
            f"The {pack.rules.name} pack has no open{addition} corpus. Set corpus to a folder, or to 'generated'."
        )
    return pd.read_csv(path)


def open_documents(pack: Pack) -> Iterator[Document]:
    files = manifest(pack).to_dict("records")
    paths = {
        row["file"]: fetch(f"{pack.rules.manifest}/{row['file']}", row["url"], row["sha256"])
        for row in progress(files, desc="corpus files")
    }
    spelling = spelling_map("\n".join(read_text(paths[row["file"]]) for row in files if row["kind"] == "spelling"))
    for row in progress([row for row in files if row["kind"] != "spelling"], desc="cleaning"):
        # Some books that are declared Latin-1 hold Windows-1252 quotation marks.
        encoding = {"latin-1": "cp1252", "utf-8": "utf-8-sig"}.get(row["encoding"], row["encoding"])
        text = paths[row["file"]].read_text(encoding=encoding, errors="ignore")
        if row["kind"] == "book":
            yield row["title"], clean_book(text, pack.rules.cleaning, spelling)
        else:
            lines = conllu_sentences(text) if row["kind"] == "conllu" else text.splitlines()
            yield row["title"], [line.strip() for line in lines if line.strip()]


def split_documents(sizes: list[int], seed: int) -> list[str]:
    """A split for each document: near 80/10/10 by size, and none of the three empty."""
    order = sorted(range(len(sizes)), key=lambda index: draw("split", seed, index))
    splits, total = ["train"] * len(sizes), sum(sizes)
    order.remove(max(order, key=sizes.__getitem__))
    for name in ("validation", "test"):
        room = SPLITS[name] * total
        chosen = []
        for index in order[:-1] if name == "validation" else order:
            if sizes[index] <= room:
                chosen.append(index)
                room -= sizes[index]
        for index in chosen or [min(order, key=sizes.__getitem__)]:
            splits[index] = name
            order.remove(index)
    return splits


def write_corpus(documents: Iterable[Document], folder: Path, seed: int) -> None:
    """Write train.txt, validation.txt, test.txt and documents.csv, with one document in memory at a time."""
    scratch = folder / "documents"
    scratch.mkdir(parents=True, exist_ok=True)
    titles: list[str] = []
    sizes: list[int] = []
    for title, lines in documents:
        text = "".join(f"{line}\n" for line in lines)
        if words := len(text.split()):
            (scratch / str(len(sizes))).write_text(text, encoding="utf-8", newline="\n")
            titles.append(title)
            sizes.append(words)
    if sum(sizes) < _FEWEST_WORDS:
        raise UserError(f"The corpus is too small: {sum(sizes):,} words, where training needs {_FEWEST_WORDS:,}.")
    if len(sizes) < len(SPLITS):
        raise UserError(f"The corpus has text in {len(sizes)} file(s). It is split by whole file, so it needs three.")
    table = pd.DataFrame({"document": titles, "words": sizes, "split": split_documents(sizes, seed)})
    for split in SPLITS:
        with (folder / f"{split}.txt").open("wb") as out:
            for index in table.index[table.split == split]:
                out.write((scratch / str(index)).read_bytes())
    table.to_csv(folder / "documents.csv", index=False)
    shutil.rmtree(scratch)


def read_lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8") as file:
        for line in file:
            yield line.rstrip("\n")


def whole_word(term: str) -> re.Pattern[str]:
    """Matches the term, but not as a part of a longer or hyphenated word."""
    return re.compile(rf"(?<!\w)(?<!\w[-']){re.escape(term)}(?![-']?\w)")


def count_terms(lines: Iterable[str], terms: Iterable[str]) -> Counter[str]:
    """Case-sensitive counts of whole words and phrases."""
    wanted = set(terms)
    phrases = {term: whole_word(term) for term in wanted if not WORD.fullmatch(term)}
    counts: Counter[str] = Counter()
    for line in lines:
        counts.update(filter(wanted.__contains__, WORD.findall(line)))
        for term, pattern in phrases.items():
            if term in line:
                counts[term] += len(pattern.findall(line))
    return counts


def term_counts(folder: Path, pack: Pack) -> pd.DataFrame:
    """How often each pronoun, gendered word and profession form occurs in each split."""
    pronouns, jobs = pack.rules.by_gender["pronoun"], pack.professions
    table = pd.concat(
        [
            pd.DataFrame({"term": [pronouns.male, pronouns.female], "kind": "pronoun", "gender": ["male", "female"]}),
            pd.DataFrame({"term": pack.words.word, "kind": "gendered word", "gender": pack.words.gender}),
            pd.DataFrame({"term": jobs.neutral, "kind": "profession", "gender": "neutral"}),
            pd.DataFrame({"term": jobs.female_form[jobs.female_form != ""], "kind": "profession", "gender": "female"}),
        ],
        ignore_index=True,
    )
    for split in SPLITS:
        counts = count_terms(read_lines(folder / f"{split}.txt"), table.term)
        table[split] = [counts[term] for term in table.term]
    return table
