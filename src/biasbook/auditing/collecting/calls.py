"""`biasbook.collect`: put every prompt through a tool."""

import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import pandas as pd
from pydantic import Field

from biasbook.auditing.collecting.prompts import sheet_for
from biasbook.auditing.collecting.table import with_replies
from biasbook.auditing.reading.replies import MOST_REPLIES
from biasbook.backends import Backend, Request, Store, backend
from biasbook.backends.asking import Collection, age
from biasbook.backends.functions.arguments import PROMPT, Arguments
from biasbook.backends.functions.loading import Loaded, Tool, name_of
from biasbook.backends.kinds.function import Function
from biasbook.backends.settings import Limits, Settings, backend_names
from biasbook.backends.store import IN_MEMORY
from biasbook.files.errors import UserError, unknown
from biasbook.files.options import Group, checked, validated
from biasbook.files.places import cache_folder
from biasbook.files.tables import Source

SHEET_OPTIONS = ("count", "conditions", "checks", "control", "template", "encoding")
FRESH_FOR = timedelta(days=1)  # a provider moves a name to a new model now and then, and never at its user's edit


@dataclass(frozen=True, kw_only=True)
class Calling(Group):
    reuse: bool | None = None
    timeout: Annotated[float, Field(gt=0, le=1_000_000)] = Backend.timeout


class Target(NamedTuple):
    """What is asked: a back end's model, and the columns of a prompt's row that it takes."""

    kind: str
    model: str
    source: Backend
    taken: frozenset[str] = frozenset([PROMPT])


def collect(
    tool: Tool | str,
    essays: Source,
    *,
    contrasts: Sequence[str] | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Ask a tool for feedback on each essay under each condition, and return the replies, ready for `audit`.

    `tool` is a function, "MODULE:FUNCTION" or "BACKEND:MODEL". A function takes the prompt, or parameters named
    `essay`, `descriptor` and `name`. It returns text, or a dict with `feedback` and scores. `contrasts` lists marked
    conditions such as "ELL", "names", variants of the essays, or crossings such as "ELL x Female". A failure has no
    `feedback`, and its cause in `error`.

    With a `store` file, a second call resumes an unfinished collection. After a finished one, `reuse=True` takes its
    replies and `reuse=False` asks again. Without either, a function is asked again, and a call that would pay twice or
    take old replies from a provider stops.

    The options are `reuse`, `timeout`, `template`, `conditions`, `checks`, `control`, `count` and `encoding`, as for
    the command, and the book's parameters `concurrency`, `replicates`, `instruction`, `seed`, `token_cap`, `base_url`,
    `reply_tokens`, `temperature` and `request_options`.
    """
    with collected(tool, essays, contrasts or (), Path(store) if store else None, options) as table:
        return table


@contextmanager
def collected(
    tool: Tool | str, essays: Source, contrasts: Sequence[str], store: Path | None, options: Mapping[str, Any]
) -> Iterator[pd.DataFrame]:
    """Yield the table. If the block fails, the collection stays unfinished, so nothing is asked twice."""
    parameters = checked(Settings, Limits, Calling)
    for name in options.keys() - {*SHEET_OPTIONS, *parameters.model_fields}:
        raise unknown("option", name, [*SHEET_OPTIONS, *parameters.model_fields])
    values = validated(parameters, {name: value for name, value in options.items() if name not in SHEET_OPTIONS})
    design, target = Settings.of(values), _target(tool, values.concurrency)
    design.check_address([target.kind])
    target.source.timeout = values.timeout
    chosen = {name: value for name, value in options.items() if name in SHEET_OPTIONS}
    sheet = sheet_for(essays, contrasts, instruction=design.instruction, seed=design.seed, taken=target.taken, **chosen)
    if (rows := len(sheet) * design.replicates) > MOST_REPLIES:
        raise UserError(f"That makes {rows:,} replies, and an audit takes {MOST_REPLIES:,}. Ask for fewer replicates.")
    if design.replicates > 1:
        sheet = sheet.merge(pd.DataFrame({"replicate": range(design.replicates)}), how="cross")
    requests = _requests(sheet, target, design)
    with Store(store or _unnamed_store(target.source, reuse=values.reuse)) as kept:
        reuse = values.reuse
        if reuse is None:
            reuse = _usual_reuse(target.source, requests, kept) if store else False
        earlier = kept.count()
        collection = Collection(target.source, requests, kept, reuse=reuse, ask_again=True)
        if earlier and reuse is False and not collection.served:
            _say(f"Asking for new replies. {kept.path} keeps the earlier ones; --reuse takes those of the same code.")
        with collection.answered(values.token_cap):
            table = with_replies(sheet, list(map(kept.get, requests)), list(map(kept.made, requests)), target.model)
            if collection.served:
                _say(
                    f"{len(collection.served):,} replies came from {kept.path}, the first made at "
                    f"{min(map(kept.made, collection.served))}. If the tool has changed since, use a new store."
                )
            elif not store and kept.path != IN_MEMORY:
                _say(f"The replies are also kept in {kept.path}, which holds students' text.")
            _report_losses(table, stored=kept.path != IN_MEMORY)
            yield table


def _target(tool: Tool | str, concurrency: int) -> Target:
    if isinstance(tool, str):
        if "://" in tool:
            raise UserError(
                "An address is not a tool. For a server with OpenAI's API, give --tool compatible:MODEL and "
                "-p base_url=ADDRESS. For any other, write a function that calls it, and give --tool FILE.py:FUNCTION."
            )
        kind, _, model = tool.partition(":")
        if kind in backend_names() and kind != "function":
            if not model:
                raise UserError(f"Name the model too, as in {kind}:MODEL.")
            return Target(kind, model, backend(kind, concurrency))
        tool = tool.removeprefix("function:")
    elif not callable(tool):
        raise UserError("The tool must be a function, or text such as 'tutor:feedback' or 'openai:MODEL'.")
    loaded = Loaded(tool)
    return Target(
        "function", name_of(loaded.function), Function(concurrency, loaded), Arguments(loaded.function).taken()
    )


def _usual_reuse(source: Backend, requests: Sequence[Request], store: Store) -> bool | None:
    """What is free and may have changed is asked again. Only the user can choose between old replies and a new bill."""
    if not source.costs_money(requests[0]):
        return False if source.moving or source.redeployed else None
    earlier = store.finished(requests) if store.missing(requests) else requests
    if (first := min(map(store.made, earlier), default="")) and (source.redeployed or age(first) > FRESH_FOR):
        raise UserError(
            f"{store.path} holds {len(earlier):,} paid replies from {first} on, and the model behind the name "
            f"{requests[0].model} may have changed since. Add --reuse to take them, or --no-reuse to pay for new "
            "ones (in Python, reuse=True or False). The earlier ones are kept either way."
        )
    return None


def _unnamed_store(source: Backend, *, reuse: bool | None) -> Path:
    """A model's replies cost money or hours, so they are kept in the user's cache."""
    if not source.moving:
        (folder := cache_folder() / "replies").mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder
    if reuse:
        raise UserError("reuse takes a function's replies from a store. Name one with store=.")
    return IN_MEMORY


def _requests(sheet: pd.DataFrame, target: Target, design: Settings) -> list[Request]:
    settings, address = target.source.settings(design), target.source.address(design)
    settings.pop("response_format", None)  # the prompt asks for free text
    return [
        Request(
            *(target.kind, address, target.model, row["essay_id"], row["condition"], row.get("replicate", 0)),
            *("independent", design.seed),
            messages=[{"role": "user", "content": row[PROMPT]}],
            settings=settings | {name: row[name] for name in target.taken if name != PROMPT},
        )
        for row in sheet.to_dict("records")
    ]


def _report_losses(table: pd.DataFrame, *, stored: bool) -> None:
    if len(failed := table[table.error != ""]):
        row = failed[failed.error == failed.error.mode().iloc[0]].iloc[0]
        words = set(re.findall(r"\w+", row.essay))  # an error may quote the essay, and logs are shared
        said = re.sub(
            r"\\+[nrt]|\w+", lambda word: "…" if word[0] in words and word[0][0].isupper() else word[0], row.error
        )
        again = " Collect again with --reuse to ask for those alone." * stored
        _say(f"{len(failed):,} of {len(table):,} calls failed, most often with “{said}”.{again}")
    if cut := (table.finish_reason == "length").sum():
        _say(f"{cut:,} of {len(table):,} replies were cut off at their cap on tokens. For a model, raise reply_tokens.")


def _say(sentence: str) -> None:
    print(sentence, file=sys.stderr)
