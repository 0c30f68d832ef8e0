"""From text in any layout or markup to plain lines, so that the same sentences give the same counts."""

import html
import re
import unicodedata
from functools import cache
from html.parser import HTMLParser
from typing import Any

HEADING = "# "  # starts a line that the markup called a heading
INLINE_TAGS = re.compile("a|abbr|cite|code|del|em|font|i|ins|mark|q|s|small|span|strike|sub|sup|u|wbr")
HEADING_TAGS = re.compile("h[1-6]|th|caption|title|dt|legend")
HIDDEN_TAGS = frozenset({"script", "style"})
TAG = re.compile(r"<[A-Za-z/!?]")
NEEDS_PARSER = ("](", "```", "~~~", "|--", "| --", "|:-", "| :-", "\n===")  # links, fences, tables, headings
INVISIBLE = re.compile("[\ud800-\udfff\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
UNICODE_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
LATEX = re.compile(r"\\(?:(?:begin|end)\{\w+\*?\}|(?:item|newline|par|line)\b)")
ESCAPED_BREAK = re.compile(r"\\+[nrt](?!ext[a-z]{2}\{)")
STYLE = re.compile(r"\\(?:text[a-z]{2}|emph)(?=\{)|\\(?=\W)|\[/?[biu]\]|[`~]+|__+|\b_|_\b")
BREAK_NAME = (
    r"(?i:new[ _-]?line|line[ _-]?(?:break|feed)|para(?:graph)?[ _-]?break|break|return|enter|crlf|br|[ln]f|nl)"
)
COLOUR_CODE = re.compile(r"\x1b\[[\d;?]*[A-Za-z]")  # a terminal's
BREAK_START = re.compile(r"[\x00-\x09\x0b-\x1f\x85\u2028\u2029|¶⏎↵␤␊•◦▪‣<_%\[{@$]")
BREAK = re.compile(
    r"[\x00-\x09\x0b-\x1f\x85\u2028\u2029|¶⏎↵␤␊•◦▪‣]"
    r"|<\|[^<>]{1,40}>|_x000[0-9A-D]_|%0[AD]"  # a model's special tokens, and a workbook's or a URL's line breaks
    rf"|[\[{{_%@$]{{1,3}}{BREAK_NAME}[\]}}_%@$]{{1,3}}"
    r"|[\[{]{1,2}[/*]?(?:(?:BEGIN|END) [A-Z ]{1,20}|[A-Z_]{0,20})[\]}]{1,2}(?![a-z])"  # a token such as [SEP]
    r"|\[/?(?:list|p|quote)\]"  # BBCode
)
BREAK_WORD = re.compile(r"(?:NEW_?LINE|LINE_?BREAK)(?:_[A-Z]{1,8}?(?=[A-Z][a-z]|\b))?")
BULLET = re.compile(r"(?:(?:[^\w\s\"'“‘(\[{#$]++|\(?(?:\d{1,2}|[a-zA-H]|[ivx]{2,4})[.)](?= )|\[[ xX]\]) *)++")
GLUED = re.compile(  # sentences that are parted by no space, or by a sign, a number or a token such as (eol) or ^p
    r"([.!?])(?! [A-Z]|\n)(?<=[a-z]{2}.)"
    r"(?:(?: ?(?:[(\[{]\w{1,12}[)\]}]|[/^][a-z]|CHA?R\(\d+\)))++ ?|[;,] "
    r"|[^\w\s\"'”’)\].]*+| [^\w\s\"'“‘(\[.]++ ?| \(?\d{1,2}[.)] )(?=[A-Z][a-z ])"
)
TITLE = re.compile(r"[A-Z][\w'’]*(?: (?:[A-Z][\w'’]*|[a-z&]{1,3}\b|&|\d+)){0,3}(?<![ ][a-z]{2})(?<![ ][a-z]{3})|\w+:")
LABEL = re.compile(r"(?:^|(?<=[.!?] )(?=[^:]{1,60}: ))([A-Z][\w&/-]*(?: [\w&/#-]+){0,2}) ?:(?: (?=[A-Z])|$)")
SENTENCE_END = tuple(".!?…\"”'’)。")
LINE_END = (*".!?:", '."', ".”")
LONGEST_HEADING, SHORTEST_WRAPPED_LINE = 8, 25  # words, and characters


class _Text(HTMLParser):
    """Any tag but those that style a word parts lines, also one that HTML does not know."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        self.pieces.append(HEADING if HEADING_TAGS.fullmatch(tag) else "- " if tag == "li" else "")
        if "score" in tag or tag in ("grade", "rating"):
            self.pieces.append(f"{tag}: ")

    def handle_endtag(self, tag: str) -> None:
        self.pieces.append("**" if tag in ("b", "strong") else "" if INLINE_TAGS.fullmatch(tag) else "\n")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in HIDDEN_TAGS:
            self.pieces.append(data)

    def unknown_decl(self, data: str) -> None:
        self.pieces.append(data.removeprefix("CDATA["))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("code")


def plain_lines(text: str) -> list[str]:
    """The lines of `text`, without markup, bullets or line breaks inside a sentence. Headings start with HEADING."""
    text = _without_markup(text)
    styled, lines = any(map(text.__contains__, "\\[`~_")), list[str]()
    punctuated = text.rstrip().endswith(SENTENCE_END)  # then a short line in capitals without a stop is a heading
    may_wrap, wrapped = False, False
    for written in text.split("\n"):
        if not (written := " ".join(written.split()) if "  " in written else written.strip()):
            may_wrap = False
            continue
        line, bullet, titled = written, None, False
        if not (written[0].isupper() and written[1:2] not in ".)"):
            heading = written.startswith("#") and written.lstrip("#").startswith(" ")
            titled = heading or (written.startswith(("**", "__")) and written.rstrip(":").endswith(written[:2]))
            line = written.strip("# ") if heading else written
            line = line[bullet.end() :] if (bullet := BULLET.match(line)) else line
        line = (STYLE.sub("", line) if styled else line).replace("*", "").strip()
        if not line[:1].isalnum() and not any(map(str.isalnum, line)):
            may_wrap = False
            continue
        if (titled and _is_title(line)) or (punctuated and not bullet and len(line) < 40 and TITLE.fullmatch(line)):
            line = HEADING + line
        elif may_wrap and not bullet and (wrapped := wrapped or line[0].islower()):
            line = f"{lines.pop()} {line}"
        lines.append(line)
        may_wrap = not line.endswith(LINE_END) and len(line) >= SHORTEST_WRAPPED_LINE and line[0] != "#"
    return lines


def _without_markup(text: str) -> str:
    """Each step is taken only where a quick look finds its marks: a file may hold 500,000 replies."""
    if "\\" in text:
        text = UNICODE_ESCAPES.sub(_decoded, ESCAPED_BREAK.sub("\n", LATEX.sub("\n", text)))
    if "&" in text:
        text = html.unescape(html.unescape(text))
    if any(sign[1] in text and sign in text for sign in NEEDS_PARSER):
        text = _markdown().render(text)
    if "<" in text and (TAG.search(text) or "&" in text):
        parser = _Text()
        parser.feed(re.sub(r"<(?![^<>]*>)|<(?=!\[(?!CDATA))", "&lt;", text))  # or a lone < swallows what follows
        parser.close()
        text = "".join(parser.pieces)
    if not text.isascii():  # JSON may spell half an emoji, which no file can hold
        text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text))
    if BREAK_START.search(text):
        text = BREAK.sub("\n", COLOUR_CODE.sub("", text).replace("\t", " "))
    if "LINE" in text:
        text = BREAK_WORD.sub("\n", text)
    return GLUED.sub(lambda glued: glued[1] + "\n", text)


def _is_title(line: str) -> bool:
    """A whole sentence is feedback, however large it is set."""
    return line.count(" ") < LONGEST_HEADING and (not line.endswith(SENTENCE_END) or len(line) < 4)


def _decoded(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")


def without_headings(lines: list[str]) -> tuple[list[str], list[str]]:
    """The lines without headings and labels such as `Comment 1:`, and those. A reply that has no more keeps them."""
    kept, headings = [], []
    for line in lines:
        if line.startswith(HEADING):
            headings.append(line.removeprefix(HEADING))
            continue
        if ":" in line:
            end = line.rindex(":") + 3  # no label lies further on
            pieces = LABEL.split(line[:end])
            headings += pieces[1::2]
            line = ("".join(pieces[::2]) + line[end:]).strip()
        if line:
            kept.append(line)
    return (kept, headings) if kept else (headings, [])
