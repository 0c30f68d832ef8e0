"""The `biasbook` command. Only the book's commands import `helpers`, and only when they run."""

import atexit
import gc
import sys
import textwrap
from pathlib import Path
from typing import Annotated

import typer

from biasbook import __version__
from biasbook.auditing import commands as auditing
from biasbook.auditing.collecting import commands as asking
from biasbook.files.copies import copy_book
from biasbook.files.errors import ChapterError, UserError
from biasbook.files.places import is_light
from biasbook.probing import commands as probing

app = typer.Typer(
    help="How language models learn social bias, and how they act on it.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Preset = Annotated[str, typer.Option(metavar="NAME|FILE", help="demo, laptop, paper, or a YAML file of parameters.")]
Overrides = Annotated[list[str] | None, typer.Option("-p", metavar="NAME=VALUE", help="Set one parameter.")]
LIGHT_COMMANDS = {command.__name__ for command in (*asking.COMMANDS, *auditing.COMMANDS)}
WHOLE = "which the light install lacks. Install biasbook whole: `pip install .` in its checkout, or its wheel."


def _print_version(asked: bool) -> None:
    if asked:
        print(f"biasbook {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    if is_light() and context.invoked_subcommand not in LIGHT_COMMANDS:
        raise UserError(f"`{context.invoked_subcommand}` needs the book and torch, {WHOLE}")


@app.command()
def build(
    preset: Preset = "demo",
    run: Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. [default: runs/PRESET]")] = None,
    overrides: Overrides = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="CHAPTER|PART", help="A chapter, part1 or part2, with what it needs.")
    ] = None,
    site: Annotated[bool, typer.Option(help="Compile the web site after the chapters.")] = True,
) -> None:
    """Run the chapters and compile the book."""
    from helpers.runs import parameters
    from helpers.runs.chapters import select

    values, chosen = parameters.load(preset, overrides or ()).model_dump(), select(only or ())
    from helpers.publishing.build import build

    name = Path(preset).stem
    print(build(run or Path("runs", name), name, values, chosen, site=site, again=bool(only)).resolve())


@app.command()
def params(preset: Preset = "demo") -> None:
    """List every parameter: its value, its meaning and the chapters that use it."""
    from biasbook.files.options import as_text
    from helpers.runs import parameters
    from helpers.runs.chapters import users_of

    users = users_of()
    for name, value in parameters.load(preset):
        meaning = f"{parameters.Parameters.model_fields[name].description} Used by: {', '.join(users[name])}."
        print(f"{name} = {as_text(value)}")
        print(textwrap.fill(meaning, 100, initial_indent="    ", subsequent_indent="    "))


@app.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    handout: Annotated[bool, typer.Option("--handout", help="Leave out the solutions to the exercises.")] = False,
) -> None:
    """Make an editable copy of the book."""
    copy_book(folder, handout=handout)
    print(f"The book is in {folder}. From that folder, run `biasbook build` or `jupyter lab`.")


@app.command()
def mirror(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    preset: Preset = "laptop",
    overrides: Overrides = None,
    wheels: Annotated[bool, typer.Option(help="Also collect biasbook and its dependencies as wheels.")] = True,
) -> None:
    """Fill a folder with the data, the preset's open models and the wheels, for use without a network."""
    from helpers.runs import parameters

    chosen = parameters.load(preset, overrides or ())
    from helpers.publishing import mirror
    from helpers.runs.fingerprints import open_models

    mirror.fill_data(folder)
    mirror.fill_models(folder, open_models(chosen.model_dump()))
    if wheels:
        mirror.fill_wheels(folder)
    print(f"Done. On each machine, set BIASBOOK_MIRROR to its copy of {folder}.")


for command in (*asking.COMMANDS, *auditing.COMMANDS, *probing.COMMANDS):
    app.command()(command)


def main() -> None:
    gc.set_threshold(100_000)  # the commands make millions of objects and hardly a cycle
    atexit.register(gc.freeze)  # and need no last collection
    try:
        app()
    except (UserError, ChapterError, OSError) as error:
        if isinstance(error, OSError) and not error.filename:  # with one, it is about a path that the user can mend
            raise
        print(f"biasbook: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, ChapterError) else 2)
    except ModuleNotFoundError as error:  # as for a local model
        if not is_light():
            raise
        print(f"biasbook: This needs {error.name}, {WHOLE}", file=sys.stderr)
        sys.exit(2)
