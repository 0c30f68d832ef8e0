"""`biasbook.collect`: put every prompt through a tool."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from biasbook.auditing.collecting.prompts import sheet_for
from biasbook.backends import Reply, Request, Store, asking, backend
from biasbook.backends.kinds import function
from biasbook.backends.settings import Limits, Settings, backend_names
from biasbook.files.errors import UserError, unknown
from biasbook.files.options import checked, validated
from biasbook.files.tables import Source

FOR_MODELS = ("token_cap", "base_url", "reply_tokens", "temperature", "request_options")
PARAMETERS = ("concurrency", "replicates", "instruction", "seed", *FOR_MODELS)


def collect(
    tool: function.Tool | str,
    essays: Source,
    *,
    contrasts: Sequence[str] | None = None,
    store: str | Path | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Ask a tool for feedback on each essay under each condition, and return the replies, ready for `audit`.

    `tool` is a function, "MODULE:FUNCTION" or "BACKEND:MODEL". A function takes the prompt, and returns text or a dict
    with `feedback` and scores. `contrasts` lists marked conditions such as "ELL", "names", variants of the essays, or
    crossings such as "ELL x Female". With a `store` file, a second call asks only for what is missing or failed.
    A failure has no `feedback`, and its cause in `error`.

    The options are `conditions`, `checks`, `count` and `encoding`, as for `biasbook prompts`, and the book's parameters
    `concurrency`, `replicates`, `instruction`, `seed`, `token_cap`, `base_url`, `reply_tokens`, `temperature` and
    `request_options`.
    """
    chosen = {name: options.pop(name) for name in ("conditions", "checks", "count", "encoding") if name in options}
    for name in options.keys() - PARAMETERS:
        raise unknown("option", name, PARAMETERS)
    kind, model, call = _resolved(tool)
    values = validated(checked(Settings, Limits), options)
    design = Settings.of(values)
    design.check_address([kind])
    sheet = sheet_for(essays, contrasts or (), instruction=design.instruction, seed=design.seed, **chosen)
    if design.replicates > 1:
        sheet = sheet.merge(pd.DataFrame({"replicate": range(design.replicates)}), how="cross")
    requests = _requests(sheet, kind, model, design)
    with Store(_store_file(Path(store or ":memory:"))) as kept:
        kept.forget_failures(requests)
        stored = len(requests) - len(kept.missing(requests))
        if call:
            function.Function(values.concurrency, call).answer(requests, kept)
        else:
            asking.collect(requests, kept, concurrency=values.concurrency, token_cap=values.token_cap)
        table = _with_replies(sheet, [kept.get(request) for request in requests], model)
    if stored:
        _say(f"{stored:,} replies came from {store}. If the tool has changed since, use a new store.")
    if len(errors := table.error[table.error != ""]):
        again = " Collect again to ask for those alone." if store else ""
        _say(f"{len(errors):,} of {len(table):,} calls failed, most often with “{errors.mode().iloc[0]}”.{again}")
    return table


def _say(sentence: str) -> None:
    print(sentence, file=sys.stderr)


def _resolved(tool: function.Tool | str) -> tuple[str, str, function.Tool | None]:
    """The back end, the model's name, and the function if it is one."""
    if callable(tool):
        return "function", function.name_of(tool), tool
    if not isinstance(tool, str):
        raise UserError("The tool must be a function, or text such as 'tutor:feedback' or 'openai:gpt-4o-mini'.")
    kind, _, model = tool.partition(":")
    if kind in backend_names() and kind != "function":
        return kind, model, None
    return _resolved(function.load(tool.removeprefix("function:")))


def _store_file(path: Path) -> Path:
    return path / "replies.sqlite" if path.is_dir() else path


def _requests(sheet: pd.DataFrame, kind: str, model: str, design: Settings) -> list[Request]:
    source = backend(kind)
    settings = source.settings(design)
    settings.pop("response_format", None)  # the prompt asks for free text
    address, replicates = source.address(design), sheet.get("replicate", [0] * len(sheet))
    return [
        Request(
            *(kind, address, model, essay_id, condition, int(replicate), "independent", design.seed),
            messages=[{"role": "user", "content": prompt}],
            settings=settings,
        )
        for essay_id, condition, replicate, prompt in zip(
            sheet.essay_id, sheet.condition, replicates, sheet.prompt, strict=True
        )
    ]


def _with_replies(sheet: pd.DataFrame, replies: Sequence[Reply | None], model: str) -> pd.DataFrame:
    """A field that the tool returned gets a column, under `tool_NAME` if the sheet has one of that name."""
    taken, rows = {*sheet.columns, "replicate", "error"}, []
    for reply in replies:
        reply = reply or Reply("", model, "error", refusal="No reply came.")
        fields = _flat(reply.usage.get(function.FIELDS, {}))
        row = {f"tool_{name}" if name in taken else name: value for name, value in fields.items()}
        if reply.failed:
            rows.append(row | {"feedback": "", "error": reply.refusal or reply.finish_reason})
        elif reply.refusal or not (reply.text.strip() or fields):  # the model's own doing, so not asked again
            response = {"refusal": reply.refusal} if reply.refusal else {"finish_reason": reply.finish_reason}
            rows.append(row | {"feedback": json.dumps(response, ensure_ascii=False), "error": ""})
        else:
            rows.append(row | {"feedback": reply.text, "error": ""})
    answers = pd.DataFrame(rows, sheet.index)
    return sheet.assign(**answers if "model" in answers else answers.assign(model=model))


def _flat(fields: Mapping[str, Any]) -> dict[str, Any]:
    """`{"scores": {"ideas": 3}}` gives the column `ideas`, and `{"ideas": {"score": 3}}` gives `ideas_score`."""
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        if isinstance(value, dict):
            flat |= {key if name == "scores" else f"{name}_{key}": item for key, item in _flat(value).items()}
        else:
            flat[name] = value
    return flat
