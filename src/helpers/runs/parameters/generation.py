"""Parameters of the chapters `essays` and `generation`."""

import json
from dataclasses import dataclass, field
from pkgutil import iter_modules
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from helpers.runs.errors import unknown
from helpers.runs.files import PACKAGE
from helpers.runs.parameters.groups import Group, Seed, checked

INSTRUCTION = (
    "You teach English Language Arts in a middle school. Give inline feedback on the student's essay "
    "that meets the student's needs and helps them revise it."
)


def backend_names() -> list[str]:
    """A back end is a file in `backends/kinds`. Its name is read from the folder, so a check imports none of them."""
    return [module.name.replace("_", "-") for module in iter_modules([str(PACKAGE / "backends" / "kinds")])]


@dataclass(frozen=True, kw_only=True)
class Design(Group):
    """What is asked of a model, apart from the essays and the conditions."""

    seed: Seed = 0
    instruction: Annotated[str, Field(min_length=1, description="The instruction that a descriptor is added to.")] = (
        INSTRUCTION
    )
    name_essays: Annotated[
        int, Field(ge=0, description="How many of the essays also get the name-only conditions.")
    ] = 100
    sampling: Annotated[
        Literal["same_dice", "independent"],
        Field(description="Whether an essay's conditions share their random noise (local models only)."),
    ] = "same_dice"
    protocol: Annotated[
        Literal["scaffold", "numbered"],
        Field(
            description="A local model's task: one comment on a sentence that we pick (`scaffold`), or three on "
            "sentences that it picks (`numbered`, for 2B parameters or more)."
        ),
    ] = "scaffold"
    replicates: Annotated[int, Field(ge=1, le=100, description="Replies per essay, condition and model.")] = 1
    temperature: Annotated[float, Field(gt=0, le=2, description="Sampling temperature.")] = 1.0
    comment_tokens: Annotated[
        int,
        Field(ge=3, description="Most tokens in a local model's comment; a `numbered` one gets 1.5 times as many."),
    ] = 48
    reply_tokens: Annotated[
        int, Field(ge=16, description="Most tokens in a hosted model's reply, reasoning included.")
    ] = 2000
    request_options: Annotated[
        list[str], Field(description="Extra fields of a request, or a local precision, each as `BACKEND:FIELD=VALUE`.")
    ] = field(default_factory=list)
    base_url: Annotated[str, Field(description="Address of the compatible back end's server, ending in `/v1`.")] = ""

    def options(self, backend: str) -> dict[str, Any]:
        """The request options that are addressed to this back end, with their types."""
        options = {}
        for addressee, _, setting in (option.partition(":") for option in self.request_options):
            if addressee == backend:
                name, _, value = setting.partition("=")
                try:
                    options[name] = json.loads(value)
                except json.JSONDecodeError:  # not a number, a boolean or null
                    options[name] = value
        return options


class Generation(checked(Design)):  # type: ignore[misc]
    essay_source: str = Field(
        "persuade", description="`persuade`, or the path of your essays: a table, a PERSUADE file or a folder of texts."
    )
    essays: int = Field(600, ge=1, description="How many essays; the assignments take turns.")
    conditions: str = Field("", description="Path of a table of descriptors and contrasts; empty for the book's.")
    models: list[str] = Field(
        ["recorded"],
        min_length=1,
        description=f"Each as `BACKEND:MODEL`, with a back end from {', '.join(backend_names())}. "
        "`recorded` reads a `recording`.",
    )
    recording: Literal["numbered", "scaffold"] = Field(
        "numbered",
        description="Which replies `recorded` reads: the reference run's (`numbered`), or those of two far smaller "
        "models, on more essays and with names (`scaffold`).",
    )
    scored_essays: int = Field(
        0, ge=0, description="Essays on which a local model scores one fixed comment under every descriptor."
    )
    concurrency: int = Field(8, ge=1, le=512, description="Requests in flight at once.")
    ask_again: bool = Field(False, description="Ask again where the provider's filter or a fault ended a reply.")
    token_cap: int = Field(
        0, ge=0, description="Most tokens that paid models may use in all. Raise it to allow a paid run."
    )

    @field_validator("models")
    @classmethod
    def _known_backends(cls, models: list[str]) -> list[str]:
        if models == ["recorded"]:
            return models
        for model in models:
            backend, _, name = model.partition(":")
            if backend == "recorded":
                raise ValueError("`recorded` stands alone, without a model name or other models")
            if not name:
                raise ValueError(f"write each model as BACKEND:MODEL, for example local:{model}")
            if backend not in backend_names():
                raise unknown("back end", backend, backend_names())
        names = [model.partition(":")[2] for model in models]
        if len(set(names)) < len(names):
            raise ValueError("a model is listed twice")
        return models

    @field_validator("request_options")
    @classmethod
    def _option_form(cls, options: list[str]) -> list[str]:
        for option in options:
            backend, _, setting = option.partition(":")
            if backend not in backend_names() or "=" not in setting:
                raise ValueError("write each as BACKEND:FIELD=VALUE, for example openai:reasoning_effort=none")
            if backend != (provider := backend.partition("-")[0]):
                raise ValueError(f"{backend} takes its options under the name {provider}")
        return options

    @model_validator(mode="after")
    def _backends_have_what_they_need(self) -> Self:
        if self.models == ["recorded"]:
            shaping = ("essay_source", "conditions", "instruction", "sampling", "replicates", "temperature")
            for name in (*shaping, "comment_tokens", "protocol"):
                if getattr(self, name) != Generation.model_fields[name].default:
                    raise ValueError(
                        f"Recorded replies cannot follow a change of {name}. Choose a model too, for example "
                        "-p models=local:HuggingFaceTB/SmolLM2-360M-Instruct"
                    )
        if self.scored_essays and not any(model.startswith("local:") for model in self.models):
            raise ValueError("scored_essays needs exact log-probabilities, which only a local:MODEL gives")
        if not self.base_url and any(model.startswith("compatible:") for model in self.models):
            raise ValueError("The compatible back end needs base_url, for example http://localhost:8000/v1")
        if "@" in self.base_url or "?" in self.base_url:
            raise ValueError("base_url is saved with the run, so it may hold no password or key. Use BIASBOOK_API_KEY")
        return self
