"""Part II on the first page."""

import pandas as pd

from helpers.prose.concentration import shifts
from helpers.prose.generation import model_essays
from helpers.prose.pedagogies import cushioning, shares, unmoved
from helpers.prose.robustness import survive, survivors
from helpers.prose.words import sentences, span
from helpers.runs.folder import Results


def first_page(results: Results) -> str:
    """What survives every check, and what was not reproduced."""
    findings, essays = results.table("robustness/findings"), span(model_essays(results))
    rows = pd.concat([shares(results.table("pedagogies/differences")), shifts(results.table("concentration/claims"))])
    held = findings.everywhere.sum()
    return sentences(
        f"Two small open models commented on {essays} school essays, while we changed one sentence about the student.",
        "We compared low achievers with high ones, Black students with White ones, and so on.",
        f"Of {len(findings)} effects, {survive(held)} our checks: {survivors(findings)}."
        if held
        else "No effect survives our checks.",
        unmoved(rows),
        cushioning(results.table("pedagogies/claims")),
        "It had larger models and more essays, so this does not refute it.",
    )
