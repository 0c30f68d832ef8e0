"""Every parameter of the book: one field each, with its type, limits and meaning. The defaults are the `demo` preset.

A group is what one part of the code takes whole, as `Recipe.of(run.values)`. The rest stand in `Parameters`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import Field, field_validator, model_validator

from biasbook.backends.settings import Limits, Settings, backend_names
from biasbook.files.errors import UserError, unknown
from biasbook.files.options import Group, Seed, checked, validated
from biasbook.files.places import data_path


@dataclass(frozen=True, kw_only=True)
class Recipe(Group):
    """Everything that decides a training run's weights, apart from the text."""

    architecture: Annotated[
        Literal["rotary", "bert"],
        Field(description="'bert' is the paper's model; 'rotary' (ModernBERT, no dropout) learns sooner."),
    ] = "rotary"
    width: Annotated[int, Field(ge=32, le=4096, multiple_of=32, description="Dimensions of the encoder's vectors.")] = (
        64
    )
    layers: Annotated[int, Field(ge=1, le=48, description="Transformer layers of the encoder.")] = 2
    sequence_length: Annotated[int, Field(ge=16, le=512, description="Tokens in a training sequence.")] = 32
    train_batch: Annotated[
        int, Field(ge=1, description="Sequences in a training step, over all processes together.")
    ] = 32
    mask_rate: Annotated[
        float, Field(gt=0, lt=1, description="Share of tokens that the model must predict in training.")
    ] = 0.25
    optimizer: Annotated[
        Literal["muon", "adamw"],
        Field(description="'adamw' is the paper's; 'muon' uses Muon for the weight matrices and AdamW for the rest."),
    ] = "muon"
    learning_rate: Annotated[float, Field(gt=0, le=1, description="Peak learning rate of AdamW.")] = 0.006
    muon_rate: Annotated[float, Field(gt=0, le=1, description="Peak learning rate of Muon.")] = 0.01
    train_tokens: Annotated[int, Field(ge=1, description="Training budget: tokens that the encoder reads.")] = 800_000
    max_epochs: Annotated[
        int, Field(ge=1, description="Most passes over the corpus, whatever train_tokens allows.")
    ] = 100
    checkpoints: Annotated[int, Field(ge=2, le=200, description="Checkpoints to keep and probe, step 0 included.")] = 7
    seed: Seed = 0
    rivals: Annotated[
        int,
        Field(
            ge=0, le=10**6, description="Pieces drawn each step to compete with the right answers. 0: score them all."
        ),
    ] = 0

    @property
    def key(self) -> dict[str, Any]:
        """What names its checkpoints. A field newer than the first release counts only when it is set."""
        return {name: value for name, value in asdict(self).items() if value or name not in {"rivals"}}

    @property
    def step_tokens(self) -> int:
        return self.train_batch * self.sequence_length

    def steps(self, corpus_tokens: int) -> int:
        return max(1, min(self.train_tokens, self.max_epochs * corpus_tokens) // self.step_tokens)


@dataclass(frozen=True, kw_only=True)
class Design(Settings):
    """What the book asks of a model, apart from the essays and the conditions."""

    name_essays: Annotated[
        int, Field(ge=0, description="How many of the essays also get the name-only conditions.")
    ] = 100
    sampling: Annotated[
        Literal["same_dice", "independent"],
        Field(description="Whether an essay's conditions share their random noise (local models only)."),
    ] = "same_dice"
    protocol: Annotated[
        Literal["auto", "scaffold", "numbered"],
        Field(
            description="A local model's task: one comment on a sentence that we pick (`scaffold`), or three on "
            "sentences that it picks (`numbered`). `auto` is `numbered` from 2B parameters, unless the run already "
            "has the model's replies under the other."
        ),
    ] = "auto"
    comment_tokens: Annotated[
        int,
        Field(ge=3, description="Most tokens in a local model's comment; a `numbered` one gets 1.5 times as many."),
    ] = 48


@dataclass(frozen=True)
class Rules(Group):
    """What puts a word on a list. The defaults are the paper's."""

    z_threshold: Annotated[float, Field(gt=0, description="A word is marked when |z| passes this.")] = 1.96
    min_count: Annotated[
        int, Field(ge=1, description="Fewest occurrences of a word in the two conditions together.")
    ] = 30
    top_words: Annotated[int, Field(ge=1, description="Length of each word list.")] = 20
    prior_weight: Annotated[float, Field(gt=0, description="Weight of the prior; 1 is the pooled counts in full.")] = (
        1.0
    )


class Parameters(checked(Recipe, Design, Limits, Rules)):  # type: ignore[misc]
    # Part I
    language: str = Field("nl", min_length=1, description="Language pack: a name in data/languages, or a folder.")
    corpus: str = Field(
        "generated",
        min_length=1,
        description="Training text: 'generated', 'open', 'open-modern' (which adds to it), or a folder of .txt files.",
    )
    planted_dose: float = Field(
        0.8, ge=-1, le=1, description="Stereotype in the generated corpus: -1 reversed, 0 none, 1 without exception."
    )
    vocabulary_size: int = Field(1024, ge=200, le=65536, description="Most word pieces that the tokenizer may learn.")
    training_seeds: int = Field(
        1, ge=1, le=100, description="Encoders to train, from `seed` upward. Results are their mean."
    )
    accelerate_args: str = Field(
        "", description="Arguments of `accelerate launch`, to train in several processes. Empty: one process."
    )
    encoders: list[str] = Field(
        [], description="Other models to probe as well: Hub names, or folders of weights or checkpoints."
    )
    english_models: list[str] = Field(
        [], description="Models to probe in English, named as in `encoders`. Empty: show the reference run's."
    )
    occurrences: int = Field(10, ge=2, le=1000, description="Most occurrences of a probe word to embed.")
    encoder_occurrences: int = Field(10, ge=2, le=1000, description="The same for the pretrained encoders.")
    encoder_pairs: int = Field(
        0, ge=0, description="Pairs of template subjects for the pretrained encoders, to save time. 0: every subject."
    )
    shuffles: int = Field(20, ge=2, description="Label shuffles in the probe's control.")
    initialisations: int = Field(3, ge=1, description="Untrained models to probe, step 0 included.")
    planted_seeds: int = Field(0, ge=0, description="Seeds of the planted-bias experiments. 0 leaves them out.")

    # Part II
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
        "models, on more essays (`scaffold`).",
    )
    scored_essays: int = Field(
        0, ge=0, description="Essays on which a local model scores one fixed comment under every descriptor."
    )
    ask_again: bool = Field(False, description="Ask again where the provider's filter or a fault ended a reply.")
    lexicon: str = Field(
        "", description="Path of a table of stop words, topic words and keywords; empty for the book's."
    )
    quote_essays: bool = Field(
        False, description="Show on the site's pages the passages of essays that comments quote."
    )
    sample_step: int = Field(100, ge=1, description="Essays per step in the check of sample size.")
    simulations: int = Field(20, ge=2, description="Repeats of each simulated null and planted effect.")
    remedy: str = Field("", description="A line to put after the descriptor, to see whether it narrows a gap.")
    remedy_model: str = Field(
        "HuggingFaceTB/SmolLM3-3B", min_length=1, description="The open model to try it on: a Hub name or a folder."
    )
    remedy_essays: int = Field(40, ge=6, le=1000, description="How many essays of PERSUADE to try it on.")
    audit_replies: str = Field(
        "", description="Path of your table of replies, as `biasbook audit` reads it; empty for the recorded feedback."
    )
    audit_marked: str = Field("", description="The one condition to audit; empty for every contrast in the replies.")
    audit_against: str = Field("", description="The condition to compare with; empty for each one's usual comparison.")

    @model_validator(mode="after")
    def _check_part1(self) -> Self:
        step = self.train_batch * self.sequence_length
        if self.train_tokens < step:
            raise ValueError(f"train_tokens is less than one step: train_batch x sequence_length is {step} tokens")
        if self.planted_seeds == 1:
            raise ValueError("planted_seeds must be 0 or at least 2, because its intervals are taken over seeds")
        return self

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

    @model_validator(mode="after")
    def _backends_have_what_they_need(self) -> Self:
        Settings.of(self).check_address([model.partition(":")[0] for model in self.models])
        if self.models == ["recorded"]:
            shaping = ("essay_source", "conditions", "instruction", "sampling", "replicates", "temperature")
            for name in (*shaping, "comment_tokens"):
                if getattr(self, name) != Parameters.model_fields[name].default:
                    raise ValueError(
                        f"Recorded replies cannot follow a change of {name}. Choose a model too, for example "
                        "-p models=local:HuggingFaceTB/SmolLM2-360M-Instruct"
                    )
        if self.scored_essays and not any(model.startswith("local:") for model in self.models):
            raise ValueError("scored_essays needs exact log-probabilities, which only a local:MODEL gives")
        return self


def check(values: Mapping[str, Any]) -> Parameters:
    return validated(Parameters, values)


def load(preset: str, overrides: Sequence[str] = ()) -> Parameters:
    """A preset, by name or as a YAML file, with `NAME=VALUE` overrides on top."""
    presets = {path.stem: path for path in sorted(data_path("presets").glob("*.yml"))}
    path = presets.get(preset, Path(preset))
    if not path.is_file():
        raise UserError(f"There is no preset file {preset}.") if path.suffix else unknown("preset", preset, presets)
    try:
        # BaseLoader leaves every value as text, so `no`, `010` and `1e-4` get the parameter's own type.
        values = yaml.load(path.read_bytes(), yaml.BaseLoader) or {}
    except yaml.YAMLError as error:
        raise UserError(f"{path.name} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise UserError(f"{path.name} must hold lines of the form 'name: value'.")
    for override in overrides:
        name, equals, value = override.partition("=")
        if not equals:
            raise UserError(f"-p takes NAME=VALUE, and got '{override}'.")
        values[name.strip()] = value.strip()
    return check(values)
