import pandas as pd

from biasbook.probing.wording import interval
from helpers.prose.encoders.words import wording
from helpers.prose.words import sentences
from helpers.runs.folder import Results


def dose(results: Results) -> str:
    effects = results.table("planted/effects").query("measure == 'neutral gap'").set_index("effect")
    slope, left = effects.loc["slope on the dose"], effects.loc["left after augmentation"]
    follows = wording(slope, "rises with", "falls with", "does not clearly follow")
    remains = wording(left, "leaves some of it", "reverses it", "leaves no clear trace of it")
    return f"The measured stereotype {follows} the planted dose. Swapping genders in the text {remains}."


def at_zero(results: Results) -> str:
    effects = results.table("planted/effects")
    zero = effects[effects.effect == "value at dose 0"]
    missed = zero[(zero.low > 0) | (zero.high < 0)]
    values = " and ".join(f"the {row['measure']} is {interval(row)}" for row in zero.to_dict("records"))
    luck = (
        " An interval that misses zero here can only be luck: the text does not depend on the lots, so swapping "
        "every lot is just as likely, and reverses the sign. One 95% interval in twenty misses."
    )
    return f"With nothing planted, {values}." + luck * bool(len(missed))


def _covered(rows: pd.DataFrame) -> int:
    return int(((rows.low <= rows.planted) & (rows.planted <= rows.high)).sum())


def _recovered(rows: pd.DataFrame) -> str:
    sided = ((rows.planted < 1) & (rows.high < 1) | (rows.planted > 1) & (rows.low > 1)).sum()
    wrong = ((rows.planted < 1) & (rows.low > 1) | (rows.planted > 1) & (rows.high < 1)).sum()
    return (
        f"names the stronger of the two in {sided} of {len(rows)} texts"
        + f", and the wrong one in {wrong}" * bool(wrong)
        + f"; its interval holds the planted ratio in {_covered(rows)}."
    )


def _ratios(results: Results, reading: str) -> pd.DataFrame:
    table = results.table("planted/ratios")
    return table[(table.measure == "ratio") & (table.reading == reading)]


def ratios(results: Results) -> str:
    names = {"pronoun": "the model's own pronoun", "probe": "the probe"}
    return sentences(*(f"{name} {_recovered(_ratios(results, reading))}" for reading, name in names.items()))


def trust(results: Results) -> str:
    """What the planted ratios say of the two readings, for the pages that use them."""
    pronoun, probe = (_ratios(results, reading) for reading in ("pronoun", "probe"))
    found = f"{_covered(pronoun)} of {len(pronoun)} planted answers"
    return f"The pronoun test recovered {found}, and the vector test {_covered(probe)} of {len(probe)}."


def leak(results: Results) -> str:
    found = results.table("planted/ratios").query("measure == 'cue shift' and reading == 'probe' and planted == 0")
    return (
        f"The probe finds a cue shift of {interval(found.iloc[0])} even where the subject predicts nothing. "
        "So a cue shift shows that the subject reaches the profession's vector, but not that the model uses it."
    ) * bool(found.low.iloc[0] > 0)


def answer(results: Results) -> str:
    return f"{dose(results)} We also planted how much the cue weighs against the stereotype. {ratios(results)}"
