"""Modern Dutch text to add to the books: parliament, Wikipedia, example sentences and descriptions of occupations."""

import bz2
import hashlib
import html
import io
import re
import tarfile
from collections.abc import Iterator
from typing import Any

import pandas as pd

from biasbook.files.downloads import fetch, mirrored
from biasbook.files.progress import progress

_FOLDER, _ARCHIVE = "dutch/more", "dekamer.tar.xz"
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


def _from_archive(files: list[dict[Any, Any]]) -> dict[str, list[str]]:
    """A mirror may hold the reports in one archive. Each is still checked against its own hash."""
    wanted, found = {row["file"]: row for row in files}, {}
    if path := mirrored(f"{_FOLDER}/{_ARCHIVE}"):
        with tarfile.open(path, "r|xz") as archive:
            for member in archive:
                if (row := wanted.get(member.name)) and (file := archive.extractfile(member)):
                    content = file.read()
                    if hashlib.sha256(content).hexdigest() == row["sha256"]:
                        found[member.name] = lines_of(row["kind"], content, row["encoding"])
    return found


def modern_documents(manifest: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    files = manifest.to_dict("records")
    packed = _from_archive(files)
    for row in progress(files, desc="modern text"):
        if row["file"] in packed:
            yield row["title"], packed.pop(row["file"])
        else:
            path = fetch(f"{_FOLDER}/{row['file']}", row["url"], row["sha256"])
            yield row["title"], lines_of(row["kind"], path.read_bytes(), row["encoding"])
