"""Turn essays and conditions into requests, and get the replies that the store lacks."""

import json
import os
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import pandas as pd

from helpers.feedback import hosted
from helpers.feedback.conditions import name_conditions
from helpers.feedback.records import Reply, Request
from helpers.feedback.scaffold import local_prompt, local_settings, pick_excerpt
from helpers.feedback.store import Store
from helpers.runs.parameters.generation import Design
from helpers.runs.progress import progress


def plan(essays: pd.DataFrame, conditions: pd.DataFrame, models: Sequence[str], design: Design) -> list[Request]:
    """Every request of a study: model by model, and essay by essay in their seeded order."""
    names = {id_: name_conditions(id_, design.seed) for id_ in essays.essay_id[essays.order < design.name_essays]}
    descriptors = dict(zip(conditions.condition, conditions.descriptor, strict=True))
    comparisons = [name for name in descriptors if name in set(conditions.against) or not descriptors[name]]
    requests = []
    for backend, _, model in (entry.partition(":") for entry in models):
        provider = backend.removesuffix("-batch")
        sampling = design.sampling if backend == "local" else "independent"
        address = {"local": "", "compatible": design.base_url}.get(
            provider, os.getenv(f"{provider.upper()}_BASE_URL", "")
        )
        for essay in essays.itertuples():
            wanted = descriptors | names.get(essay.essay_id, {})
            asks = [(name, replicate) for replicate in range(design.replicates) for name in wanted]
            if sampling == "same_dice":  # more streams, for pairs that share no noise
                asks += [
                    (name, design.replicates + extra) for extra in range(design.replicates) for name in comparisons
                ]
            for name, replicate in asks:
                messages, settings = _prompt(backend, essay, wanted[name], design)
                identity = essay.essay_id, name, replicate, sampling, design.seed
                requests.append(Request(backend, address, model, *identity, messages, settings))
    return requests


def _prompt(backend: str, essay: Any, descriptor: str, design: Design) -> tuple[list[dict[str, str]], dict[str, Any]]:
    if backend == "local":
        excerpt = pick_excerpt(essay.text, essay.essay_id, design.seed)
        settings = local_settings(excerpt, design.temperature, design.comment_tokens)
        return local_prompt(essay.task, essay.text, excerpt, design.instruction, descriptor), settings
    options = {}
    for option in design.request_options:
        provider, _, setting = option.partition(":")
        if provider == backend.removesuffix("-batch"):
            field, _, value = setting.partition("=")
            try:
                options[field] = json.loads(value)
            except json.JSONDecodeError:  # not a number, a boolean or null
                options[field] = value
    settings = hosted.hosted_settings(backend, design.temperature, design.reply_tokens, options)
    return hosted.hosted_prompt(essay.task, essay.text, design.instruction, descriptor), settings


def collect(requests: Sequence[Request], store: Store, *, concurrency: int, token_cap: int) -> None:
    """Ask for whatever is not stored yet. Each reply is stored as it arrives."""
    hosted.check_cap([request for request in requests if request.backend != "local"], store, token_cap)
    for (backend, _), group in groupby(store.missing(requests), key=lambda request: (request.backend, request.model)):
        if backend == "local":
            _collect_locally(list(group), store)
        else:
            hosted.answer(list(group), store, concurrency=concurrency, max_tokens_total=token_cap)


def _collect_locally(requests: list[Request], store: Store) -> None:
    from helpers.feedback.local import LocalModel  # imports torch

    with progress(total=len(requests), desc=requests[0].model, unit=" replies") as bar:

        def keep(request: Request, reply: Reply) -> None:
            store.put(request, reply)
            bar.update()

        LocalModel(requests[0].model).answer(requests, keep)
