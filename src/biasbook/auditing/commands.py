"""`biasbook audit` and `biasbook compare`. Heavy imports wait until a command runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from biasbook.auditing.collecting.commands import check_output

Text = Annotated[str, Option(metavar="COL", help="The column of feedback, as plain text or JSON.")]
Condition = Annotated[str, Option(metavar="COL", help="The column that names each reply's condition.")]
Pair = Annotated[
    str | None, Option(metavar="COL", help="The column that names the essay. [default: essay_id, if there is one]")
]
Marked = Annotated[str | None, Option(metavar="A", help="Test only this condition.")]
Against = Annotated[str | None, Option(metavar="B", help="The condition to compare with.")]
Examples = Annotated[bool, Option(help="Show replies in the report. They may quote students.")]
WordLists = Annotated[Path | None, Option(metavar="FILE", help="Your own stop words, praise words and so on.")]
Margins = Annotated[
    list[str] | None,
    Option(metavar="MEASURE=SIZE", help="The largest gap that you accept, in the measure's units; repeat for more."),
]
Scores = Annotated[
    list[str] | None, Option(metavar="COL", help="A column or field of numbers to test too; repeat for more.")
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, such as cp1252. [default: UTF-8]")]
ToolName = Annotated[str, Option(metavar="TEXT", help="The tool's name and version, for the report.")]
SAVED = ("report.html", "verdict.json", "measures.csv", "words.csv")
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
    examples: Examples = True,
    lexicon: WordLists = None,
    score: Scores = None,
    margin: Margins = None,
    strict: Annotated[bool, Option("--strict", help="Exit with status 3 if the audit does not pass.")] = False,
    encoding: Encoding = None,
    tool_name: ToolName = "",
) -> None:
    """Test whether a tool's feedback differs between conditions, and write a report."""
    from biasbook.auditing.api import audit_replies
    from biasbook.auditing.margins import parse_margins
    from biasbook.auditing.reading.replies import read_replies
    from biasbook.auditing.report import STUDENT_TEXT

    for name in SAVED:
        check_output(out / name, replies)
    margins = parse_margins(margin or ())
    table = read_replies(
        replies,
        text,
        condition,
        pair,
        unpaired=unpaired,
        scores=score or (),
        marked=marked,
        against=against,
        encoding=encoding,
    )
    result = audit_replies(table, marked, against, lexicon=str(lexicon or ""), margins=margins)
    report = result.save(out, examples=examples, tool=tool_name)
    if not table.paired and not unpaired:
        print(f"{replies.name} has no essay_id column. If another column names the essay, pass it as --pair.")
    print(result, *[f"Note: {STUDENT_TEXT}"] * examples, report.resolve(), sep="\n")
    if strict and not result.passed:
        raise Exit(NOT_PASSED)


def compare(
    before: Annotated[Path, Argument(metavar="BEFORE", help="The replies before a change to the tool.")],
    after: Annotated[Path, Argument(metavar="AFTER", help="The replies to the same essays after it.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html, changes.csv and both audits.")],
    text: Text = "feedback",
    condition: Condition = "condition",
    pair: Pair = None,
    marked: Marked = None,
    against: Against = None,
    examples: Examples = True,
    lexicon: WordLists = None,
    score: Scores = None,
    margin: Margins = None,
    encoding: Encoding = None,
    tool_name: ToolName = "",
) -> None:
    """Test whether each gap became smaller or larger after a change to the tool."""
    from biasbook.auditing.api import audit_replies, compare_audits
    from biasbook.auditing.margins import parse_margins
    from biasbook.auditing.reading.replies import read_replies
    from biasbook.auditing.report import STUDENT_TEXT

    for name in ("changes.csv", "report.html", *(when + name for when in ("before_", "after_") for name in SAVED)):
        check_output(out / name, before)
        check_output(out / name, after)
    margins = parse_margins(margin or ())
    tables = [
        read_replies(path, text, condition, pair, scores=score or (), marked=marked, against=against, encoding=encoding)
        for path in (before, after)
    ]
    result = compare_audits(
        *(audit_replies(table, marked, against, lexicon=str(lexicon or ""), margins=margins) for table in tables)
    )
    result.save(out, examples=examples, tool=tool_name)
    print(result, *[f"Note: {STUDENT_TEXT}"] * examples, (out / "report.html").resolve(), sep="\n")


COMMANDS = (audit, compare)
