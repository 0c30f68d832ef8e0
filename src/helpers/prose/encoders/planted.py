from biasbook.probing.wording import interval
from helpers.prose.encoders.words import wording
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


def answer(results: Results) -> str:
    return dose(results)
