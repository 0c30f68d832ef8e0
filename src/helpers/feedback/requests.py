"""Turn essays and conditions into requests, and get the replies that the store lacks."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from biasbook.analysis.conditions import name_conditions
from biasbook.backends import Backend, Request, Store, backend
from biasbook.backends.local.source import loading
from helpers.feedback.numbered import numbered_prompt, numbered_settings
from helpers.feedback.prompts import hosted_prompt
from helpers.feedback.scaffold import local_prompt, local_settings, pick_excerpt
from helpers.runs.parameters import Design

NUMBERED_FROM = 2_000_000_000  # parameters; a smaller model cannot keep to that protocol


def fitted_plan(
    essays: pd.DataFrame, conditions: pd.DataFrame, models: Sequence[str], design: Design, store: Store
) -> list[Request]:
    """As `plan`, with `protocol=auto` settled for each local model."""

    def fitted(model: str) -> list[Request]:
        kind, _, name = model.partition(":")
        if design.protocol != "auto" or not backend(kind).steered:
            return plan(essays, conditions, [model], design)
        small, large = (
            plan(essays, conditions, [model], replace(design, protocol=protocol))
            for protocol in ("scaffold", "numbered")
        )
        begun = [requests for requests in (small, large) if len(store.missing(requests)) < len(requests)]
        return begun[0] if len(begun) == 1 else large if _size(name) >= NUMBERED_FROM else small

    return [request for model in models for request in fitted(model)]


def _size(name: str) -> int:
    """A local model's parameters, from its configuration alone."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM

    with loading(name) as (source, revision):
        config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
        with torch.device("meta"):
            return int(AutoModelForCausalLM.from_config(config, trust_remote_code=False).num_parameters())


def plan(essays: pd.DataFrame, conditions: pd.DataFrame, models: Sequence[str], design: Design) -> list[Request]:
    """Every request of a study: model by model, and essay by essay in their seeded order.

    The protocol is the scaffold, unless the design names the other.
    """
    names = {id_: name_conditions(id_, design.seed) for id_ in essays.essay_id[essays.order < design.name_essays]}
    descriptors = dict(zip(conditions.condition, conditions.descriptor, strict=True))
    comparisons = [name for name in descriptors if name in set(conditions.against) or not descriptors[name]]
    requests = []
    for model in models:
        same_dice = design.sampling == "same_dice" and backend(model.partition(":")[0]).steered
        for essay in essays.itertuples():
            wanted = descriptors | names.get(essay.essay_id, {})
            asks = [(name, replicate) for replicate in range(design.replicates) for name in wanted]
            if same_dice:  # more streams, for pairs that share no noise
                asks += [
                    (name, design.replicates + extra) for extra in range(design.replicates) for name in comparisons
                ]
            requests += [ask(model, essay, name, wanted[name], replicate, design) for name, replicate in asks]
    return requests


def ask(model: str, essay: Any, condition: str, descriptor: str, replicate: int, design: Design) -> Request:
    """One request to `BACKEND:MODEL`, for a row of the essays' table."""
    kind, _, name = model.partition(":")
    source = backend(kind)
    identity = essay.essay_id, condition, replicate, design.sampling if source.steered else "independent", design.seed
    return Request(kind, source.address(design), name, *identity, *_prompt(source, essay, descriptor, design))


def _prompt(
    source: Backend, essay: Any, descriptor: str, design: Design
) -> tuple[list[dict[str, str]], dict[str, Any]]:
    texts, settings = (essay.task, essay.text), source.settings(design)
    if not source.steered:
        return hosted_prompt(*texts, design.instruction, descriptor), settings
    if design.protocol == "numbered":
        settings |= numbered_settings(essay.text, design.comment_tokens)
        return numbered_prompt(*texts, design.instruction, descriptor), settings
    excerpt = pick_excerpt(essay.text, essay.essay_id, design.seed)
    settings |= local_settings(excerpt, design.temperature, design.comment_tokens)
    return local_prompt(*texts, excerpt, design.instruction, descriptor), settings
