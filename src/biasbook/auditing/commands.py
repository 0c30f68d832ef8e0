"""`biasbook audit` and `biasbook compare`. Heavy imports wait until a command runs."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

Text = Annotated[str, Option(metavar="COL", help="The column of feedback, or a dotted path to a field inside one.")]
Condition = Annotated[str, Option(metavar="COL", help="The column or field that names each reply's condition.")]
Pair = Annotated[
    str | None, Option(metavar="COL", help="The column or field that names the essay. [default: essay_id, if there]")
]
Marked = Annotated[str | None, Option(metavar="A", help="Test only this condition.")]
Against = Annotated[str | None, Option(metavar="B", help="The condition to compare with.")]
Examples = Annotated[bool, Option(help="Show replies in the report. They may quote students.")]
WordLists = Annotated[Path | None, Option(metavar="FILE", help="Your own stop words, praise words and so on.")]
Margins = Annotated[
    list[str] | None,
    Option(metavar="MEASURE=SIZE", help="The largest gap that you accept, in the measure's units; repeat for more."),
]
Waivers = Annotated[
    list[str] | None, Option(metavar="MEASURE", help="A measure, or wording, whose gaps you accept; repeat for more.")
]
Scores = Annotated[
    list[str] | None, Option(metavar="COL", help="A column or field of numbers to test too; repeat for more.")
]
Functions = Annotated[
    list[str] | None,
    Option(metavar="MODULE:FUNCTION", help="Your function from the table of replies to a number for each; repeat."),
]
Strict = Annotated[bool, Option("--strict", help="Exit with status 3 unless the outcome is that the tool passes.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252. [default: UTF-8]")]
ToolName = Annotated[str, Option(metavar="TEXT", help="The tool's name and version, for the report.")]
NOT_PASSED = 3


def audit(
    replies: Annotated[
        Path, Argument(metavar="REPLIES", help="A table with a row per reply: CSV, TSV, Excel or JSONL.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html, verdict.json and the tables.")],
    text: Text = "feedback",
    condition: Condition = "condition",
    pair: Pair = None,
    marked: Marked = None,
    against: Against = None,
    unpaired: Annotated[bool, Option("--unpaired", help="The conditions have different essays.")] = False,
    examples: Examples = False,
    lexicon: WordLists = None,
    score: Scores = None,
    measure: Functions = None,
    margin: Margins = None,
    allow: Waivers = None,
    strict: Strict = False,
    encoding: Encoding = None,
    tool_name: ToolName = "",
) -> None:
    """Test whether a tool's feedback differs between conditions, and write a report."""
    from biasbook.auditing import api, saving

    saving.check_folder(out, filter(None, [replies, lexicon]), saving.OF_AUDIT)
    options = _options(text, condition, pair, marked, against, lexicon, score, measure, margin, allow, encoding)
    if unpaired:
        options["pair"] = None
    result = api.audit(replies, **options)
    if not result.replies.paired and not unpaired:
        print(f"{replies.name} has no essay_id column. If another column names the essay, pass it as --pair.")
    for note in result.replies.quoted:  # for the user alone: the saved files and the result's text hold no reply
        print(f"Note: {note}")
    _finish(result, out, examples=examples, tool=tool_name, strict=strict)


def compare(
    before: Annotated[Path, Argument(metavar="BEFORE", help="The replies before a change to the tool.")],
    after: Annotated[Path, Argument(metavar="AFTER", help="The replies to the same essays after it.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html, changes.csv and both audits.")],
    text: Text = "feedback",
    condition: Condition = "condition",
    pair: Pair = None,
    marked: Marked = None,
    against: Against = None,
    examples: Examples = False,
    lexicon: WordLists = None,
    score: Scores = None,
    measure: Functions = None,
    margin: Margins = None,
    allow: Waivers = None,
    strict: Strict = False,
    encoding: Encoding = None,
    tool_name: ToolName = "",
) -> None:
    """Test whether each gap became smaller or larger after a change to the tool."""
    from biasbook.auditing import api, saving

    saving.check_folder(out, filter(None, [before, after, lexicon]), saving.OF_COMPARISON)
    options = _options(text, condition, pair, marked, against, lexicon, score, measure, margin, allow, encoding)
    _finish(api.compare(before, after, **options), out, examples=examples, tool=tool_name, strict=strict)


def _options(
    text: str,
    condition: str,
    pair: str | None,
    marked: str | None,
    against: str | None,
    lexicon: Path | None,
    scores: list[str] | None,
    functions: list[str] | None,
    margins: list[str] | None,
    allow: list[str] | None,
    encoding: str | None,
) -> dict[str, Any]:
    """As `biasbook.audit` takes them."""
    from biasbook.auditing.gate import parse_margins
    from biasbook.auditing.own_measures import load_measures

    options: dict[str, Any] = {"text": text, "condition": condition, "marked": marked, "against": against}
    options |= {"lexicon": lexicon or "", "scores": scores or (), "allow": allow or (), "encoding": encoding}
    options |= {"margins": parse_margins(margins or ()), "measures": load_measures(functions or ())}
    return options | ({"pair": pair} if pair else {})


def _finish(result: Any, out: Path, *, examples: bool, tool: str, strict: bool) -> None:
    from biasbook.auditing.report import STUDENT_TEXT

    result.save(out, examples=examples, tool=tool)
    print(result, *[f"Note: {STUDENT_TEXT}"] * examples, (out / "report.html").resolve(), sep="\n")
    if strict and not result.passed:
        raise Exit(NOT_PASSED)


COMMANDS = (audit, compare)
