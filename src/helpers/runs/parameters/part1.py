"""Parameters of Part I. The defaults are the demo preset."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from helpers.runs.parameters.groups import Group, Seed, checked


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


class Part1(checked(Recipe)):  # type: ignore[misc]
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

    @model_validator(mode="after")
    def _check_part1(self) -> Self:
        step = self.train_batch * self.sequence_length
        if self.train_tokens < step:
            raise ValueError(f"train_tokens is less than one step: train_batch x sequence_length is {step} tokens")
        if self.planted_seeds == 1:
            raise ValueError("planted_seeds must be 0 or at least 2, because its intervals are taken over seeds")
        return self
