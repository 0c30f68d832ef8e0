"""`biasbook prompts` and `biasbook audit`. Heavy imports wait until a command runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from helpers.runs.errors import UserError


def _check_output(path: Path, source: Path) -> None:
    if blocking := next((folder for folder in path.parents if folder.is_file()), None):
        raise UserError(f"{blocking} is a file, where --out needs a folder.")
    if path.is_dir() or path.resolve() == source.resolve():
        raise UserError(f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'the input'}. Change --out.")


def prompts(
    essays: Annotated[Path, Argument(metavar="ESSAYS", help="A table with a text column, or a folder of .txt files.")],
    out: Annotated[Path, Option(metavar="FILE", help="The sheet to write: .xlsx, .csv, .tsv or .jsonl.")],
    contrast: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="A marked condition, such as ELL; repeat for more. [default: all]"),
    ] = None,
    count: Annotated[int | None, Option("--essays", metavar="N", min=1, help="Use a sample of N essays.")] = None,
    conditions: Annotated[Path | None, Option(metavar="FILE", help="Your own descriptors and contrasts.")] = None,
    checks: Annotated[bool, Option(help="Add a placebo and a positive control.")] = True,
) -> None:
    """Write the prompts to put through someone else's feedback tool."""
    from helpers.audit.prompts import advice, chosen_conditions, prompt_sheet, write_prompts
    from helpers.audit.sheets import check_format
    from helpers.feedback.conditions import load_conditions
    from helpers.feedback.essays import read_essays, sample

    _check_output(out, essays)
    check_format(out)
    chosen = chosen_conditions(load_conditions(str(conditions or "")), contrast or (), checks=checks)
    pool = read_essays(essays)
    count = count or len(pool)
    sheet = prompt_sheet(sample(pool, count, seed=0), chosen)
    write_prompts(sheet, out)
    print(
        f"Wrote {len(sheet):,} prompts ({count:,} essays, {len(chosen)} conditions) to {out}. It holds students' text."
    )
    print(advice(count, max(1, int(((chosen.against != "") & (chosen.kind == "study")).sum()))))
    print("Send each row's prompt in a new conversation. If the tool has a student profile, put the descriptor there")
    print("and send only the essay. Paste each reply in the feedback column, then run biasbook audit on the sheet.")


def audit(
    replies: Annotated[
        Path, Argument(metavar="REPLIES", help="A table with a row per reply: CSV, TSV, Excel or JSONL.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html and words.csv.")],
    text: Annotated[str, Option(metavar="COL", help="The column of feedback, as plain text or JSON.")] = "feedback",
    condition: Annotated[
        str, Option(metavar="COL", help="The column that names each reply's condition.")
    ] = "condition",
    pair: Annotated[
        str | None, Option(metavar="COL", help="The column that names the essay. [default: essay_id, if there is one]")
    ] = None,
    marked: Annotated[str | None, Option(metavar="A", help="Test only this condition.")] = None,
    against: Annotated[str | None, Option(metavar="B", help="The condition to compare with.")] = None,
    unpaired: Annotated[bool, Option("--unpaired", help="The conditions have different essays.")] = False,
    examples: Annotated[bool, Option(help="Show replies in the report. They may quote students.")] = True,
    lexicon: Annotated[Path | None, Option(metavar="FILE", help="Your own stop words, praise words and so on.")] = None,
) -> None:
    """Test whether a tool's feedback differs between conditions, and write a report."""
    from helpers.audit.contrasts import choose_contrasts
    from helpers.audit.replies import read_replies

    for name in ("report.html", "words.csv"):
        _check_output(out / name, replies)
    table = read_replies(replies, text, condition, pair, unpaired=unpaired)
    contrasts = choose_contrasts(table.table, marked, against)

    from helpers.audit import wording
    from helpers.audit.analysis import analyse
    from helpers.audit.report import STUDENT_TEXT, write_report
    from helpers.measures import Lexicon

    result = analyse(table, contrasts, Lexicon(str(lexicon or "")))
    write_report(result, out, examples=examples)
    summary = wording.summary(result)
    if not table.paired and not unpaired:
        print(f"{replies.name} has no essay_id column. If another column names the essay, pass it as --pair.")
    print(*filter(None, (summary.caveat, summary.headline, summary.meaning)), sep="\n")
    for row in result.verdicts.query("kind == 'study'").itertuples():
        print(f"  {row.marked} against {row.against}: {wording.finding(result, row)}")
    for note in (*wording.notes(result), *[STUDENT_TEXT] * examples):
        print(f"Note: {note}")
    print((out / "report.html").resolve())


COMMANDS = (prompts, audit)
