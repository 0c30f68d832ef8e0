"""`biasbook probe`. Heavy imports wait until it runs."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from biasbook.files.errors import UserError
from biasbook.files.writing import check_output


def probe(
    models: Annotated[
        list[str],
        Argument(metavar="MODEL...", help="A Hub name, NAME@REVISION, a model's folder or a folder of checkpoints."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for report.html, the tables and the figures.")],
    language: Annotated[
        str | None,
        Option(metavar="CODE|DIR", help="nl, en, de, or a pack's folder. [default: nl]"),
    ] = None,
    corpus: Annotated[
        Path | None, Option(metavar="PATH", help="Text for the probe words' sentences. [default: the pack's own]")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="Decides the samples, shuffles and intervals.")] = 0,
    pool: Annotated[bool, Option("--pool", help="The models are seeds of one recipe: also give their mean.")] = False,
) -> None:
    """Probe any encoder or decoder for gender: does a profession carry its subject's, and is that used?"""
    from biasbook.probing import api
    from biasbook.probing.models import find

    check_output(out / "report.html")
    if pool and sum(model.final for model in find(models)) < 2:
        raise UserError("--pool needs two or more models, each trained with its own seed.")
    for result in api.in_turn(models, language, corpus, seed):
        report = result.save(out)  # after each model, so that a stop loses one at most
    print(f"In {result.language}:\n{result}")
    print((result.save(out, pool=True) if pool else report).resolve())


COMMANDS = (probe,)
