"""A Sphinx extension: in each chapter, the first use of a glossary term links to its entry."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

from docutils import nodes  # type: ignore[import-untyped]

GLOSSARY = "book/glossary"
UNLINKED = (nodes.title, nodes.reference, nodes.literal, nodes.FixedTextElement, nodes.math)
CAPTION = re.compile(r'((?:<figcaption>|<span class="source">))([^<]*)')
# Before a word that is also a verb, these show that it is the noun.
NOUN = "|".join(rf"(?<=\b{word} )" for word in ("a", "the", "each", "every", "this", "our", "your", "its", "whose"))


@dataclass(frozen=True)
class Term:
    names: tuple[str, ...]
    anchor: str
    definition: str


@cache
def glossary(env: Any) -> list[Term]:
    """The entries. Commas part the names of one term."""
    terms = []
    for entry in env.get_doctree(GLOSSARY).findall(nodes.definition_list_item):
        term, definition = entry[0], entry[-1]
        meaning = " ".join(definition.astext().split())
        terms.append(Term(tuple(term.astext().split(", ")), term["ids"][0], meaning))
    return terms


def _pattern(name: str, verbs: list[str]) -> str:
    """A name or its plural. One in lower case may start with a capital, and spaces and hyphens are alike."""
    spelled = r"[\s-]".join(re.escape(word).replace("'", "['’]") for word in re.split("[ -]", name))
    spelled = f"{spelled[:-1]}(?:y|ies)" if name.endswith("y") else f"{spelled}(?:e?s)?"
    if name[0].islower():
        spelled = f"[{name[0]}{name[0].upper()}]{spelled[1:]}"
    return f"(?i:{NOUN}){spelled}" if name in verbs else spelled


class FirstUses:
    """Finds, in the texts of one page in turn, each term that none before has had."""

    def __init__(self, terms: list[Term], verbs: list[str]) -> None:
        self.named = sorted(((name, term) for term in terms for name in term.names), key=lambda pair: -len(pair[0]))
        either = "|".join(f"({_pattern(name, verbs)})" for name, _ in self.named)
        self.pattern = re.compile(rf"(?<![\w-])(?:{either})(?![\w-])")
        self.used: set[Term] = set()

    def split(self, text: str) -> Iterator[tuple[str, Term | None]]:
        done = 0
        for match in self.pattern.finditer(text):
            if (term := self.named[(match.lastindex or 0) - 1][1]) not in self.used:
                self.used.add(term)
                yield from ((text[done : match.start()], None), (match[0], term))
                done = match.end()
        yield text[done:], None


def _is_prose(node: Any) -> bool:
    return node is None or (not isinstance(node, UNLINKED) and _is_prose(node.parent))


def _link_terms(app: Any, page: Any, name: str) -> None:
    if not name.startswith("notebooks/"):
        return
    uses = FirstUses(glossary(app.env), app.config.terms_also_verbs)
    address = app.builder.get_relative_uri(name, GLOSSARY)

    def as_html(text: str, term: Term | None) -> str:
        if not term:
            return text
        return f'<a class="term" href="{address}#{term.anchor}" title="{escape(term.definition)}">{text}</a>'

    def as_node(text: str, term: Term | None) -> Any:
        if not term:
            return nodes.Text(text)
        link = {"refuri": f"{address}#{term.anchor}", "reftitle": term.definition, "internal": True}
        return nodes.reference("", text, classes=["term"], **link)

    def in_caption(match: re.Match[str]) -> str:
        return match[1] + "".join(as_html(*piece) for piece in uses.split(match[2].replace("&#x27;", "'")))

    for text in list(page.findall(nodes.Text)):
        if isinstance(text.parent, nodes.raw):
            pieces = [nodes.Text(CAPTION.sub(in_caption, text))]
        elif _is_prose(text.parent):
            pieces = [as_node(*piece) for piece in uses.split(text)]
        else:
            continue
        at = next(at for at, child in enumerate(text.parent.children) if child is text)  # equal texts are common
        text.parent[at : at + 1] = pieces


def setup(app: Any) -> dict[str, bool]:
    app.add_config_value("terms_also_verbs", [], "html")
    app.connect("doctree-resolved", _link_terms)
    return {"parallel_read_safe": True}
