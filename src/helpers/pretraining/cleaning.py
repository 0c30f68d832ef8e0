"""Raw files to clean paragraphs. The patterns come from the language pack."""

import re
from collections.abc import Mapping

from biasbook.probing.packs import Cleaning
from biasbook.probing.texts import paragraphs

_LETTERS = re.compile(r"[^\W\d_]+")


def spelling_map(text: str) -> dict[str, str]:
    """Lines of `old new`. Of alternatives (`old ~a~b`) take the first, unless `old` is among them."""
    spelling = {}
    for line in text.splitlines():
        old, _, new = line.partition(" ")
        choices = new.strip("~ ").split("~")
        if new and old not in choices:
            spelling[old] = choices[0]
    return spelling


def clean_book(text: str, rules: Cleaning, spelling: Mapping[str, str]) -> list[str]:
    """A book's paragraphs without licence, notes and mark-up, in modern spelling."""
    text = text.replace("\r\n", "\n")
    if rules.start and (start := re.search(rules.start, text)):
        text = text[start.end() :]
    if rules.end and (end := re.search(rules.end, text)):
        text = text[: end.start()]
    kept = [part for part in paragraphs(text) if not (rules.drop_paragraphs and re.search(rules.drop_paragraphs, part))]
    text = "\n\n".join(kept)
    for pattern, replacement in rules.replace:
        text = re.sub(pattern, replacement, text)
    modern = {**spelling, **rules.spelling}
    text = _LETTERS.sub(lambda word: modern.get(word[0], word[0]), text)
    return [part for part in paragraphs(text) if _LETTERS.search(part)]


def conllu_sentences(text: str) -> list[str]:
    return [line.removeprefix("# text = ") for line in text.splitlines() if line.startswith("# text = ")]
