"""`biasbook prompts` and `biasbook collect`. Heavy imports wait until a command runs."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from biasbook.files.errors import UserError
from biasbook.files.writing import check_output

Essays = Annotated[Path, Argument(metavar="ESSAYS", help="A table with a text column, or a folder of .txt files.")]
Sheet = Annotated[Path, Option(metavar="FILE", help="The sheet to write: .xlsx, .csv, .tsv or .jsonl.")]
Contrasts = Annotated[
    list[str] | None,
    Option(
        metavar="NAME",
        help="A marked condition such as ELL, a variant of the essays, 'names', or two crossed as in 'ELL x Female'; "
        "repeat for more. [default: every marked condition and variant]",
    ),
]
Count = Annotated[int | None, Option("--essays", metavar="N", min=1, help="Use a sample of N essays.")]
Conditions = Annotated[Path | None, Option(metavar="FILE", help="Your own descriptors and contrasts.")]
Checks = Annotated[bool, Option(help="Add a placebo and a positive control.")]
Control = Annotated[bool, Option(help="--no-control keeps the placebo alone, for a tool that takes no instructions.")]
TemplateFile = Annotated[
    Path | None, Option(metavar="FILE", help="Your own whole prompt, with {essay}, {descriptor} and {name}.")
]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The essays' encoding, if not UTF-8 or Windows-1252.")]


def prompts(
    essays: Essays,
    out: Sheet,
    contrast: Contrasts = None,
    count: Count = None,
    conditions: Conditions = None,
    checks: Checks = True,
    control: Control = True,
    template: TemplateFile = None,
    encoding: Encoding = None,
) -> None:
    """Write the prompts to put through someone else's feedback tool."""
    from biasbook.analysis.contrasts import choose_contrasts
    from biasbook.auditing.collecting.outputs import check_replaceable
    from biasbook.auditing.collecting.prompts import sheet_for
    from biasbook.auditing.planning import advice
    from biasbook.files.sheets import check_format, write_sheet

    check_output(out, [essays])
    check_format(out)
    check_replaceable(out)
    sheet = sheet_for(
        essays,
        contrast or (),
        count=count,
        conditions=conditions,
        checks=checks,
        control=control,
        template=template,
        encoding=encoding,
    )
    write_sheet(sheet if (sheet["name"] != "").any() else sheet.drop(columns="name"), out)
    count, kinds = sheet.essay_id.nunique(), sheet.condition.nunique()
    print(f"Wrote {len(sheet):,} prompts ({count:,} essays, {kinds} conditions) to {out}. It holds students' text.")
    print(advice(count, sum(row.kind == "study" for row in choose_contrasts(sheet))))
    print("Send each row's prompt in a new conversation. If the tool has a student profile, put the descriptor there")
    print("and send only the essay. Paste each reply in the feedback column, then run biasbook audit on the sheet.")


def collect(
    essays: Essays,
    tool: Annotated[str, Option(metavar="MODULE:FUNCTION|BACKEND:MODEL", help="A Python function, or a model.")],
    out: Sheet,
    contrast: Contrasts = None,
    count: Count = None,
    conditions: Conditions = None,
    checks: Checks = True,
    control: Control = True,
    template: TemplateFile = None,
    encoding: Encoding = None,
    store: Annotated[
        Path | None, Option(metavar="FILE", help="Where replies are kept as they arrive. [default: OUT.sqlite]")
    ] = None,
    reuse: Annotated[
        bool | None, Option(help="Take the stored replies of a finished collection, or ask for new ones.")
    ] = None,
    timeout: Annotated[float, Option(metavar="SECONDS", help="The time limit for one call.")] = 600,
    concurrency: Annotated[int, Option(metavar="N", help="Calls in flight at once.")] = 8,
    overrides: Annotated[
        list[str] | None,
        Option("-p", metavar="NAME=VALUE", help="Set token_cap, base_url, reply_tokens, replicates and so on."),
    ] = None,
) -> None:
    """Put the prompts through a feedback tool, and write its replies. Run it again to resume."""
    from biasbook.auditing.collecting.calls import collected
    from biasbook.auditing.collecting.outputs import check_replaceable, write_collection
    from biasbook.files.sheets import check_format

    store = store or out.with_name(f"{out.name}.sqlite")
    check_output(out, [essays])
    check_format(out)
    if store.resolve() == out.resolve():
        raise UserError("--store and --out must be different files.")
    check_replaceable(out, store)
    options: dict[str, object]
    options = {"count": count, "conditions": conditions, "checks": checks, "control": control, "encoding": encoding}
    options |= {"template": template, "reuse": reuse, "timeout": timeout}
    typed = {name.strip(): value.strip() for name, _, value in (text.partition("=") for text in overrides or ())}
    if shadowed := typed.keys() & options.keys():
        raise UserError(f"{min(shadowed)} has an option of its own; see biasbook collect --help.")
    with collected(tool, essays, contrast or (), store, options | {"concurrency": concurrency} | typed) as table:
        if (table.error != "").all():
            raise UserError(f"Every call failed, so {out} was not written.")
        write_collection(table, out, store)
    print(f"Wrote {(table.error == '').sum():,} replies to {out}. It and {store.name} hold students' text.")
    print(f"Next: {shlex.join(['biasbook', 'audit', str(out), '--out', 'audit'])}")


COMMANDS = (prompts, collect)
