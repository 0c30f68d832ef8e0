"""Modern Dutch text to add to the books: parliament, Wikipedia, example sentences and descriptions of occupations."""

import bz2
import html
import io
import re
from collections.abc import Iterator

import pandas as pd

from biasbook.files.downloads import archived, fetch
from biasbook.files.progress import progress

_FOLDER = "dutch/more"
_PARAGRAPH = re.compile(r"<p class=NormalNL\b[^>]*>(.*?)</p>", re.DOTALL)
_SPEAKER = re.compile(r"^\d+\.\d+ [^:]{1,80}: ?")
_DUTCH = {"het", "een", "van", "dat", "is", "niet", "ik", "we", "op", "voor", "te", "zijn", "er", "ook"}
_FRENCH = {
    "le",
    "la",
    "les",
    "des",
    "et",
    "est",
    "que",
    "qui",
    "pas",
    "vous",
    "nous",
    "une",
    "du",
    "pour",
    "dans",
    "ce",
}


def chamber(page: str) -> list[str]:
    """The Dutch paragraphs of a verbatim report, without the speakers' names. Some marked as Dutch are French."""
    lines = []
    for paragraph in _PARAGRAPH.findall(page):
        line = _SPEAKER.sub("", " ".join(html.unescape(re.sub(r"<[^>]*>", "", paragraph)).split()))
        words = line.lower().split()
        if sum(word in _DUTCH for word in words) > sum(word in _FRENCH for word in words):
            lines.append(line)
    return lines


def untokenised(line: str) -> str:
    """Punctuation joined to its word again."""
    return re.sub(r"(?<=\() | (?=[.,;:!?)](?: |$))", "", line.strip())


def lines_of(kind: str, content: bytes, encoding: str) -> list[str]:
    text = (bz2.decompress(content) if kind == "tatoeba" else content).decode(encoding, errors="ignore")
    if kind == "chamber":
        return chamber(text)
    if kind == "tatoeba":
        return [line.split("\t")[2].strip() for line in text.split("\n") if line.strip()]
    if kind == "esco":
        return [" ".join(each.split()) for each in pd.read_csv(io.StringIO(text)).description.dropna()]
    return [untokenised(line) for line in text.splitlines() if line.strip()]


def modern_documents(manifest: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    files = manifest.to_dict("records")
    by_name = {row["file"]: row for row in files}
    packed = {  # a mirror may hold the reports in one archive
        name: lines_of(by_name[name]["kind"], content, by_name[name]["encoding"])
        for name, content in archived(_FOLDER, dict(zip(manifest.file, manifest.sha256, strict=True)))
    }
    for row in progress(files, desc="modern text"):
        if row["file"] in packed:
            yield row["title"], packed.pop(row["file"])
        else:
            path = fetch(f"{_FOLDER}/{row['file']}", row["url"], row["sha256"])
            yield row["title"], lines_of(row["kind"], path.read_bytes(), row["encoding"])
