"""From text in any layout or markup to plain lines, so that the same sentences give the same counts."""

import html
import re
import string
import unicodedata
from functools import cache
from html.parser import HTMLParser
from typing import Any

INLINE_TAGS = "a|abbr|b|cite|code|del|em|font|i|ins|mark|q|s|small|span|strike|strong|sub|sup|u|wbr"
NEEDS_MARKDOWN = ("](", "```", "~~~", "|--", "| --", "|:-", "| :-")  # links, fences and tables: the rest is only signs
BREAK_NAME = (
    r"(?i:new[ _-]?(?:line|para\w*)|line[ _-]?(?:break|feed)|para(?:graph)?[ _-]?break|break|return|enter|crlf"
    r"|br|cr|l[bf]|nl|eo[lps]|sep|list|p)"
)
NO_TAG = re.compile(  # a sign, or words in angle brackets
    rf"<(?![^<>]*>)|<(?=!\[(?!CDATA))|<(?=\w+ [\w ,'’]*\w[.!?]?>)"
    rf"|(?<=[a-z,] )<(?!(?:{INLINE_TAGS}|{BREAK_NAME})>)(?=(?P<name>\w+)>)"
)
OMISSION = re.compile(r" \.\.\.(?= )")  # words are left out there, and no sentence ends
INVISIBLE = re.compile("[\ud800-\udfff\u00ad\u200b-\u200f\u202a-\u202e\u2060\ufeff]")
UNICODE_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
ESCAPED_BREAK = re.compile(r"\\(?:(?:begin|end)\{\w+\*?\}|(?:item|newline|par|line)\b|\\{0,3}[nrt](?!ext[a-z]{2}\{))")
STYLE = re.compile(r"\\(?:text[a-z]{2}|emph)(?=\{)|\\(?=\W)|\[/?[biu]\]|\x1b\[[\d;?]*[A-Za-z]|[`~]+|__+|\b_|_\b")
MARKED = re.compile(r"[\x00-\x09\x0b-\x1f\x85\u2028\u2029|¶⏎↵␤␊•◦▪‣<_%\[{@$\\`~]")
BREAK = re.compile(
    r"[\x00-\x08\x0b-\x1a\x1c-\x1f\x85\u2028\u2029|¶⏎↵␤␊•◦▪‣]"
    r"|<[|｜][^<>]{1,40}>|_x000[0-9A-D]_|%0[AD]"  # a model's special tokens, and a workbook's or a URL's line breaks
    rf"|[\[{{_%@$]{{1,3}}(?:/?{BREAK_NAME}|\*)[\]}}_%@$]{{1,3}}"
)
BREAK_WORD = re.compile(r"(?:NEW_?LINE|LINE_?BREAK)(?:_[A-Z]{1,8}?(?=[A-Z][a-z]|\b))?")
GLUED = re.compile(  # sentences that are parted by no space, or by a sign, a number or a token such as (eol) or ^p
    r"([.!?])(?! [A-Z]|\n)(?<=[a-z]{2}.)"
    rf"(?:(?: ?(?:\({BREAK_NAME}\)|[/^][a-z]|CHA?R\(\d+\)))++ ?|[;,] "
    r"|[^\w\s\"'”’)\].★⭐]*+| [^\w\s\"'“‘(\[.★⭐]++ ?| \(?\d{1,2}[.)] )(?=[A-Z][a-z ])"
)
BULLET = re.compile(r"(?:(?:[^\w\s\"'“‘(\[{$★⭐]++(?!\d)|\(?(?:\d{1,2}|[a-zA-H]|[ivx]{2,4})[.)](?= )|\[[ xX]\]) *)++")
ITEM = r"(?:comment|feedback|note|point|suggestion|tip)"
NUMBERED = re.compile(rf"(?:^|(?<=[.!?] )){ITEM} #?\d{{1,2}}:(?: |$)", re.IGNORECASE)
SIGNPOST = re.compile(
    rf"(?:(?:overall|general) )?(?:{ITEM}s?(?: \d+)?|strengths|weaknesses|summary|next steps|overall"
    r"|areas? (?:for|of|to) (?:improve(?:ment)?|growth)):?",
    re.IGNORECASE,
)
PROSE = (string.ascii_lowercase + " \n.,;:!?'\"()-").encode()
MAYBE_GLUED = re.compile(r"""\.(?:[^a-z \n"')]| [^A-Za-z \n"')])""")
LINE_END = (*".!?:", '."', ".”")
SHORTEST_WRAPPED_LINE = 25


class _Text(HTMLParser):
    """Any tag but those that style a word parts lines, also one that HTML does not know."""

    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        if "score" in tag or tag in ("grade", "rating"):
            self.pieces.append(f"{tag}: ")

    def handle_endtag(self, tag: str) -> None:
        self.pieces.append("" if re.fullmatch(INLINE_TAGS, tag) else "\n\n" if tag in ("li", "td", "p") else "\n")

    def handle_data(self, data: str) -> None:
        if self.cdata_elem not in ("script", "style"):
            self.pieces.append(data)

    def unknown_decl(self, data: str) -> None:
        self.pieces.append(data.removeprefix("CDATA["))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable("table").disable("code")


def plain_lines(text: str) -> list[str]:
    """The lines of `text`, without markup, bullets or line breaks inside a sentence."""
    lines: list[str] = []
    may_wrap, wrapped = False, False
    for line in _without_markup(text).split("\n"):
        if not line:
            may_wrap = False
            continue
        line, bullet = " ".join(line.split()) if "  " in line else line.strip(), None
        if not (line[:2].isalpha() and line[0].isupper()) or "*" in line:
            opens_with_score = not lines and line[:1] in "23456789"  # a list starts at 1
            bullet = None if opens_with_score else BULLET.match(line)
            line = line[bullet.end() if bullet else 0 :].replace("*", "").strip()
            if not any(sign.isalnum() or sign in "★⭐" for sign in line):
                may_wrap = False
                continue
        if may_wrap and not bullet and (wrapped := wrapped or line[0].islower()):
            line = f"{lines.pop()} {line}"
        lines.append(line)
        may_wrap = not line.endswith(LINE_END) and len(line) >= SHORTEST_WRAPPED_LINE
    return lines


def _without_markup(text: str) -> str:
    """Each step is taken only where a quick look finds its marks: a file may hold 500,000 replies."""
    if "\\" in text:
        text = UNICODE_ESCAPES.sub(_decoded, ESCAPED_BREAK.sub("\n", text))
    if "&" in text:
        text = html.unescape(html.unescape(text))
    if not text.isascii():  # JSON may spell half an emoji, which no file can hold
        text = unicodedata.normalize("NFKC", INVISIBLE.sub("", text))
    signs = text.encode().translate(None, PROSE).decode()  # these few are quicker to search
    if MARKED.search(signs):
        if any(sign in text for sign in NEEDS_MARKDOWN):
            text = _markdown().render(text)
        text = _without_tags(text) if "<" in text else text
        text = STYLE.sub("", BREAK.sub("\n", text.replace("\t", " ")))
    if "LINE" in signs:
        text = BREAK_WORD.sub("\n", text)
    if MAYBE_GLUED.search(text.replace("!", ".").replace("?", ".")):
        text = GLUED.sub(r"\1\n", OMISSION.sub(" …", text))
    return text


def _without_tags(text: str) -> str:
    parser, closed = _Text(), set(re.findall(r"</(\w+)>", text))
    parser.feed(NO_TAG.sub(lambda found: "<" if found["name"] in closed else "&lt;", text))
    parser.close()
    return "".join(parser.pieces)


def _decoded(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")


def without_signposts(lines: list[str]) -> list[str]:
    """Without labels such as `Comment 1:`, and lines that say no more than `Strengths`. Other headings are counted."""
    bare = [NUMBERED.sub("", line) if ":" in line else line for line in lines]
    return [line for line in bare if len(line) > 40 or (line and not SIGNPOST.fullmatch(line))]
