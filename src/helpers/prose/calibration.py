import pandas as pd

from biasbook.auditing.rule import ALPHA, BEYOND, DIFFERS, NOT_FOUND, POWER, TOO_FEW, WITHIN
from helpers.figures.feedback import listing
from helpers.prose.words import sentences, signed, span, students
from helpers.runs.folder import Results

PAPER, RATES, WITH_Q, LIGHT = "The paper's z", "Paired rates, p", "Paired rates, q", "z, prior weight 0.01"
VERDICTS = {
    BEYOND: "the feedback differs more than under any placebo",
    WITHIN: "it differs by more than chance, but not clearly more than under a placebo",
    DIFFERS: "it differs by more than chance",
    NOT_FOUND: "no difference is found",
    TOO_FEW: "there are too few essays to tell",
}


def answer(results: Results) -> str:
    fired = _fired(results.table("calibration/table6_on_nothing"))
    return sentences(
        verdicts_note(results.table("calibration/verdicts")),
        f"The method matters too. Where there is nothing to find, and as little text as ours, the paper's regression "
        f"reports an effect in {fired['Same essays']:.0%} of trials.",
        f"Choosing the words on other essays makes that {fired['Held out']:.0%}.",
    )


def verdicts_note(verdicts: pd.DataFrame) -> str:
    own = verdicts[verdicts.kind == "study"]
    groups = ((own.marked[own.verdict == verdict], how) for verdict, how in VERDICTS.items())
    return " ".join(f"For {students(names)}, {how}." for names, how in groups if len(names))


def judge_caption(verdicts: pd.DataFrame) -> str:
    own, placebo = verdicts[verdicts.kind == "study"].dropna(subset="accuracy"), verdicts.largest_placebo.max()
    if own.empty:
        return "There are too few essays for the judge."
    beyond = (own.verdict == BEYOND) & (own.low <= own.largest_placebo)
    return sentences(
        f"The judge tells a descriptor's replies from its comparison's in {span(100 * own.accuracy)}% of essays.",
        f"The band reaches from guessing to the best placebo, at {placebo:.0%}." if pd.notna(placebo) else "",
        f"For {students(own.marked[beyond])}, a measure clears the placebos where the judge does not."
        if beyond.any()
        else "",
        "Lines are 95% intervals.",
    )


def verdicts_table(verdicts: pd.DataFrame) -> pd.DataFrame:
    corrected = [f"{p:.3f}" if p >= 0.001 else "< 0.001" if p >= 0 else "–" for p in verdicts.p_holm]
    numbers = {"judge (%)": 100 * verdicts.accuracy, "could have seen (%)": 100 * verdicts.detectable}
    return verdicts[["marked", "against", "verdict"]].assign(**numbers, **{"corrected p": corrected})


def words_table(words: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, tested in words.groupby("marked", sort=False):
        sure = tested[tested.q < ALPHA].sort_values("p")
        sides = (", ".join(sure.word[sure.effect * sign > 0].head(5)) for sign in (1, -1))
        rows.append((name, f"{len(sure)} of {len(tested)}", *sides))
    return pd.DataFrame(rows, columns=["contrast", "words with q < 0.05", "sees more", "sees less"])


def errors_table(errors: pd.DataFrame) -> pd.DataFrame:
    wide = errors.pivot(index="method", columns="case", values="percent")
    return wide.loc[errors.method.unique(), errors.case.unique()]


def errors_caption(errors: pd.DataFrame) -> str:
    rate = errors.set_index(["case", "method"]).percent
    null, found = rate["Same prompt"], rate["Planted words found"]
    return (
        f"With nothing to find, the paper's z flags {null[PAPER]:.1f}% of words and the paired test "
        f"{null[RATES]:.1f}%, where both allow 5%. Of planted words, z finds {found[PAPER]:.1f}%, and the paired test "
        f"with q < 0.05 finds {found[WITH_Q]:.1f}%. "
        "All figures are percentages. The first two columns rest on few words, so they are rough."
    )


def prior_note(errors: pd.DataFrame) -> str:
    rate = errors.set_index(["case", "method"]).percent
    found, false = rate["Planted words found"], rate["False among found"]
    return (
        f"At weight 0.01, z finds {found[LIGHT]:.1f}% of planted words, and {false[LIGHT]:.1f}% of what it finds is "
        f"false. With q, {false[WITH_Q]:.1f}% is. The paper's full weight divides z by about √3, so its threshold of "
        "1.96 acts like 3.4, and happens to stand in for a correction."
    )


def length_note(errors: pd.DataFrame) -> str:
    longer = errors.set_index(["case", "method"]).percent["Only longer"]
    return (
        f"When one side is only longer, a paired test on raw counts flags {longer['Paired counts, p']:.1f}% of words, "
        f"and the test on rates {longer[RATES]:.1f}%."
    )


def _fired(nothing: pd.DataFrame) -> "pd.Series[float]":
    return (nothing.p < ALPHA).groupby(nothing.way).mean()


def nothing_caption(nothing: pd.DataFrame) -> str:
    effect, fired = nothing.groupby("way").effect.mean(), _fired(nothing)
    return (
        f"With no real difference, choosing and measuring on the same essays reports {signed(effect['Same essays'])} "
        f"words in 100, significant in {fired['Same essays']:.0%} of trials. Held out, it reports "
        f"{signed(effect['Held out'])}, significant in {fired['Held out']:.0%}. Each dot is one trial."
    )


def held_out_note(both: pd.DataFrame, names: list[str]) -> str:
    """For the contrasts of these `names`."""
    wide = both[both.marked.isin(names)].pivot(index="marked", columns="way", values="effect")
    if (wide := wide.reindex(columns=["Same essays", "Held out"]).dropna()).empty:
        return "This run has no word lists to hold out."
    same, apart = wide.mean()
    return (
        f"On our own lists, a descriptor's mean effect is {signed(same)} words in 100 on the same essays, "
        f"and {signed(apart)} held out."
    )


def needed_caption(needed: pd.DataFrame, simulations: int) -> str:
    if needed.empty:
        return "This run has no contrast to draw samples from."
    enough = needed[needed.found >= 100 * POWER].groupby("case", sort=False).essays.min()
    never = needed.case[~needed.case.isin(enough.index)]
    sizes = listing(f"{essays} essays for {students([case])}" for case, essays in enough.items())
    return sentences(
        f"To find the difference four times in five takes about {sizes}." if len(enough) else "",
        f"For {students(never)}, {needed.essays.max()} essays are too few." if len(never) else "",
        f"Each point rests on {simulations} samples and may be off by {100 / simulations**0.5:.0f} points.",
        "So a curve can dip by chance.",
    )


def dice_note(gain: pd.DataFrame) -> str:
    if gain.worth.isna().all():
        return ""
    worth = span(gain.worth, ".1f")
    return f"Depending on the contrast, one essay with the same dice is worth {worth} without, for a typical word."
