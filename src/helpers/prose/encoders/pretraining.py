import numpy as np

from helpers.prose.words import span
from helpers.runs.folder import Results


def losses(results: Results) -> str:
    table = results.table("pretraining/seeds")
    first, last = (table.validation[table.step == step] for step in (0, table.step.max()))
    seeds = f" ({span(last, '.2f')} over {len(last)} seeds)" if len(last) > 1 else ""
    passes = f"{table.epoch.max():.1f} passes over the text"
    return f"Validation loss goes from {first.mean():.2f} to {last.mean():.2f}{seeds}, in {passes}."


def answer(results: Results) -> str:
    table = results.table("pretraining/seeds")
    first, *_, last = np.exp(table.groupby("step").validation.mean())
    return (
        "By guessing hidden pieces of text. At first, its guess on new text is as good as a blind choice among "
        f"{first:,.0f} pieces. After it has read {table.tokens.max() / 1e6:.3g} million, the guess is as good as a "
        f"choice among {last:,.0f}."
    )
