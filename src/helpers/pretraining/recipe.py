"""Everything that decides a training run's weights, apart from the text."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each field is the book's parameter of the same name."""

    architecture: Literal["rotary", "bert"] = "rotary"
    width: int = 64
    layers: int = 2
    sequence_length: int = 32
    train_batch: int = 32
    mask_rate: float = 0.25
    optimizer: Literal["muon", "adamw"] = "muon"
    learning_rate: float = 0.006
    muon_rate: float = 0.01
    train_tokens: int = 800_000
    max_epochs: int = 100
    checkpoints: int = 7
    seed: int = 0

    @property
    def step_tokens(self) -> int:
        return self.train_batch * self.sequence_length

    def steps(self, corpus_tokens: int) -> int:
        return max(1, min(self.train_tokens, self.max_epochs * corpus_tokens) // self.step_tokens)


def checkpoint_steps(steps: int, count: int) -> list[int]:
    """Step 0, the last step, and steps between that lie closer together early on. A very short run keeps fewer."""
    count = min(count, 2 + steps // 20)
    chosen = [0]
    for index in range(1, count):
        chosen.append(max(chosen[-1] + 1, round(steps * (index / (count - 1)) ** 2.5)))
    return [step for step in chosen if step <= steps]


def rate_factor(step: int, steps: int) -> float:
    """The share of the peak learning rate: up over the first 4% of steps, and down over the last 40%."""
    return min(1.0, (step + 1) / (0.04 * steps), (steps - step) / (0.4 * steps))
