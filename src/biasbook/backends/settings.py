"""What a model is asked with, and how hard it may be pressed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import iter_modules
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from biasbook.files.errors import UserError
from biasbook.files.options import Group, Seed

INSTRUCTION = (
    "You teach English Language Arts in a middle school. Give inline feedback on the student's essay "
    "that meets the student's needs and helps them revise it."
)


def backend_names() -> list[str]:
    """A back end is a file in `backends/kinds`. Its name is read from the folder, so a check imports none of them."""
    return [module.name.replace("_", "-") for module in iter_modules([str(Path(__file__).parent / "kinds")])]


def _addressed(options: list[str]) -> list[str]:
    for option in options:
        backend, _, setting = option.partition(":")
        if backend not in backend_names() or "=" not in setting:
            raise ValueError("write each as BACKEND:FIELD=VALUE, for example openai:reasoning_effort=none")
        if backend != (provider := backend.partition("-")[0]):
            raise ValueError(f"{backend} takes its options under the name {provider}")
    return options


@dataclass(frozen=True, kw_only=True)
class Settings(Group):
    """What shapes a reply, apart from the essay and the descriptor."""

    seed: Seed = 0
    instruction: Annotated[str, Field(min_length=1, description="The instruction that a descriptor is added to.")] = (
        INSTRUCTION
    )
    replicates: Annotated[int, Field(ge=1, le=100, description="Replies per essay, condition and model.")] = 1
    temperature: Annotated[float, Field(gt=0, le=2, description="Sampling temperature.")] = 1.0
    reply_tokens: Annotated[
        int, Field(ge=16, description="Most tokens in a hosted model's reply, reasoning included.")
    ] = 2000
    request_options: Annotated[
        list[str],
        AfterValidator(_addressed),
        Field(description="Extra fields of a request, or a local precision, each as `BACKEND:FIELD=VALUE`."),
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

    def check_address(self, backends: Sequence[str]) -> None:
        if not self.base_url and "compatible" in backends:
            raise UserError("The compatible back end needs base_url, for example http://localhost:8000/v1")
        if "@" in self.base_url or "?" in self.base_url:
            raise UserError("base_url is saved with the run, so it may hold no password or key. Use BIASBOOK_API_KEY")


@dataclass(frozen=True, kw_only=True)
class Limits(Group):
    concurrency: Annotated[int, Field(ge=1, le=512, description="Requests in flight at once.")] = 8
    token_cap: Annotated[
        int, Field(ge=0, description="Most tokens that paid models may use in all. Raise it to allow a paid run.")
    ] = 0
