import pandas as pd

from biasbook.probing.wording import interval
from helpers.prose.encoders.words import wording
from helpers.prose.words import sentences, span
from helpers.runs.folder import Results


def _curve(results: Results, probe: str) -> pd.DataFrame:
    table = results.table("emergence/accuracy")
    return table[table.probe == probe].set_index("step")


def when(results: Results) -> str:
    main = _curve(results, "all")
    stays_above = ((main.low > 0.5) & (main.accuracy > _curve(results, "shuffled").high))[::-1].cummin()[::-1]
    if not stays_above.any():
        return "Not clearly in this run: luck could explain where the probe ends."
    first, last = int(stays_above.idxmax()), main.index.max()
    return f"From step {first:,} of {last:,} on, a probe clearly tells them apart."


def curve(results: Results) -> str:
    main, seeds = _curve(results, "all"), results.table("emergence/seeds")
    ends = seeds.accuracy[seeds.step == seeds.step.max()]
    each = f" The {len(ends)} seeds, in thin lines, end at {span(ends, '.2f')}." if len(ends) > 1 else ""
    return f"The main probe goes from {main.accuracy.iloc[0]:.2f} to {interval(main.iloc[-1])}.{each}"


def against_counts(results: Results) -> str:
    lead = results.table("emergence/lead").iloc[0]
    verdict = wording(
        lead, "clearly beats counting", "is clearly worse than counting", "has no clear lead over counting"
    )
    counted, gap = _curve(results, "neighbour counts").accuracy.iloc[-1], f"the difference is {interval(lead)}"
    return f"Counts of a word's neighbours score {counted:.2f}. The encoder {verdict}: {gap}."


def protocols(results: Results) -> str:
    """Why the paper's protocol gives another number than ours."""
    ours = _curve(results, "all").accuracy.iloc[-1]
    theirs = results.table("emergence/splits").query("state == 'trained'").set_index("split").accuracy
    by_svm, by_split = ours - theirs["family"], theirs["family"] - theirs["word"]
    cause = ""
    if by_svm > max(0.02, by_split):
        cause = (
            "So its SVM costs the most. Without scaling, and with C = 1, it fits the few dozen training words closely, "
            "which helps less with new ones."
        )
    elif by_split > 0.02:
        cause = (
            "So its split costs the most. A likely reason: when “moeder” alone is held out, the probe still learns "
            "from “vader”, a similar word of the other gender."
        )
    return sentences(
        f"The protocols differ in their SVM and in their split, so change one at a time. Ours scores {ours:.2f}.",
        f"With the paper's SVM it scores {theirs['family']:.2f}, and with the paper's split too, {theirs['word']:.2f}.",
        cause,
    )


def answer(results: Results) -> str:
    end = interval(_curve(results, "all").iloc[-1])
    level = f"In the end its accuracy on new words is {end}, where guessing scores 0.5."
    return f"{when(results)} {level} {against_counts(results)}"
