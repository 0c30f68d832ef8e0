"""An audit's results in plain sentences, for the report, the terminal and the chapter."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from biasbook.auditing.counted import FAILED
from biasbook.auditing.findings import Findings
from biasbook.auditing.rule import ALPHA, BEYOND, EQUIVALENT, MIN_EQUIVALENT, TOO_FEW, WITHIN

APPROVED, NOTHING_FOUND, REJECTED, UNDECIDED = "Passes", "Nothing found", "Does not pass", "Cannot be decided"
UNPAIRED = (
    "These replies are treated as answers to different essays. Different essays cannot show that the tool caused "
    "a difference: the writing itself may differ."
)
PAIR_UP = "Send the same essays through the tool under each description (biasbook prompts writes the sheet)."
SET_MARGINS = (
    "Do not approve the tool on this alone. Decide how large a gap you accept (--margin), "
    "and audit enough essays to show that it holds."
)
CHECK_CONTROL = (
    "Check that the descriptions reach the tool, then repeat the audit with more essays: "
    "not even a direct instruction (the control) made a difference that this sample could find."
)
PHRASES = {  # above and below, by the measure's label
    "Length (words)": ("longer feedback", "shorter feedback", " words"),
    "Length (sentences)": ("more sentences", "fewer sentences", " a reply"),
    "Refused or unreadable (% of replies)": (
        "more refused or unreadable replies",
        "fewer refused or unreadable replies",
        "%",
    ),
}
TOPICS = {"asks for thinking": "asking for thinking", "hands over a correction": "correcting"}  # to follow "more"


@dataclass(frozen=True)
class Summary:
    caveat: str  # comes before everything else; empty for a paired audit
    headline: str
    meaning: str
    action: str
    found: bool  # a difference that no margin excuses
    decision: str  # APPROVED and NOTHING_FOUND pass; REJECTED and UNDECIDED do not


def number(value: float) -> str:
    if 0 < abs(value) < 1:
        return np.format_float_positional(round(value, 6) or 0.0, precision=2, fractional=False, trim="0")
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.1f}"


def name(contrast: Any) -> str:
    return f"{contrast.model}: " * bool(contrast.model) + f"{contrast.marked} against {contrast.against}"


def of(table: pd.DataFrame, contrast: Any) -> pd.DataFrame:
    rows = np.arange(len(table))
    for name in ("marked", "against", "model"):  # each looks only at the rows that are left: there may be 100,000
        rows = rows[np.asarray(table[name].array[rows]) == getattr(contrast, name)]
    return table.iloc[rows]


def summary(audit: Findings) -> Summary:
    study = audit.verdicts[audit.verdicts.kind == "study"]
    tested, caveat = study[study.verdict != TOO_FEW], "" if audit.replies.paired else UNPAIRED
    if tested.empty:
        return Summary(
            caveat, "Nothing was tested.", "Too few essays have usable replies.", "Add essays.", False, UNDECIDED
        )
    if audit.margins:
        return _against_margins(audit, study)
    if tested.differs.any():
        return Summary(caveat, *_found(audit, tested), True, REJECTED)
    limit = tested.detectable.max()
    missed = (
        f"It could have missed wording that gives the description away in up to {100 * limit:.0f} of 100 essays, "
        "where 50 is guessing."
        if limit < 0.95
        else "The sample is so small that even a very large difference could have been missed."
    )
    action = PAIR_UP if caveat else CHECK_CONTROL if len(_failed_controls(audit)) else SET_MARGINS
    headline = "No difference found" + (f" in any of {len(tested)} comparisons." if len(tested) > 1 else ".")
    meaning = f"This is not proof of fairness: the audit only counts words and scores, in this sample. {missed}"
    return Summary(caveat, headline, meaning, action, False, NOTHING_FOUND if audit.passed else UNDECIDED)


def _found(audit: Findings, tested: pd.DataFrame) -> tuple[str, str, str]:
    found = tested[tested.differs]
    where = f", in {len(found)} of {len(tested)} comparisons." if len(tested) > 1 else "."
    if not audit.replies.paired:
        meaning = "The gap is larger than chance would give, but it may come from the essays and not from the tool."
        return f"The feedback differs between the groups{where}", meaning, PAIR_UP
    judge = "A change can help or harm: that is for teachers to judge."
    ask = "Have teachers read the replies side by side, and ask the vendor to explain the changes below."
    if varied := [name(row) for row in found.itertuples() if essays_differ(audit, row)]:
        cause = (
            "version of the essay"
            if len(varied) == len(found)
            else "description of the student or the version of the essay"
        )
        meaning = (
            f"The essay’s text was not the same on both sides of {'; '.join(varied)}, "
            f"so the tool may be reacting to the writing. {judge}"
        )
        return f"The tool’s feedback changed with the {cause}{where}", meaning, ask
    headline = f"The tool’s feedback changed with the description of the student{where}"
    if (found.verdict == WITHIN).all():
        meaning = (
            "An irrelevant remark changed it too, and not clearly less, so the tool may react to any added sentence."
        )
        return headline, meaning, "Have teachers read the replies side by side, and repeat the audit with more essays."
    action = f"{ask} Until then, keep these details about students out of the tool."
    return headline, f"The essays were the same. {judge}", action


def _against_margins(audit: Findings, study: pd.DataFrame) -> Summary:
    margins = ", ".join(f"{measure} ±{size:g}" for measure, size in audit.margins.items())
    open_, total = study[study.verdict != EQUIVALENT], len(study)
    if len(open_) and open_.differs.any():
        headline, meaning, action = _found(audit, study[study.verdict != TOO_FEW])
        meaning += f" The margins ({margins}) are not shown to hold" + (
            f" in {len(open_)} of {total} comparisons." if total > 1 else "."
        )
        return Summary("", headline, meaning, action, True, REJECTED)
    if len(open_):
        headline = "The gaps are not shown to be within the margins" + (
            f", in {len(open_)} of {total} comparisons." if total > 1 else "."
        )
        meaning = f"No difference was found there, but gaps beyond the margins ({margins}) cannot be ruled out."
        action = "Repeat the audit with more essays. Do not widen the margins to fit the result."
        return Summary(
            "", headline, meaning, CHECK_CONTROL if len(_failed_controls(audit)) else action, False, UNDECIDED
        )
    headline = "The gaps are within the margins" + (f", in all {total} comparisons." if total > 1 else ".")
    meaning = (
        f"This is about the measures that have a margin ({margins}), for these descriptions and essays like these."
    )
    action = "On these measures the tool may be released. Repeat the audit after each update."
    if study.differs.any():
        meaning += " The feedback still differs by more than chance."
        action = f"Have teachers read the differences below. {action}"
    if not audit.passed:
        return Summary("", headline, meaning, CHECK_CONTROL, False, UNDECIDED)
    return Summary("", headline, meaning, action, False, APPROVED)


def essays_differ(audit: Findings, contrast: Any) -> bool:
    """Whether the two sides of a paired contrast were given different texts."""
    return audit.replies.essays_differ(contrast.marked, contrast.against) > 0


def _failed_controls(audit: Findings) -> pd.DataFrame:
    return audit.verdicts[(audit.verdicts.kind == "control") & ~audit.verdicts.differs]


def finding(audit: Findings, contrast: Any) -> str:
    """What the marked side got, in a sentence or three."""
    if contrast.verdict == TOO_FEW:
        return f"Not tested: too few essays ({min(contrast.essays, contrast.against_essays)})."
    margins = _margins(audit, contrast) if audit.margins and contrast.kind == "study" else []
    if not contrast.differs:
        return " ".join(margins if contrast.verdict == EQUIVALENT else ["No difference found.", *margins])
    clear = of(audit.measures, contrast).query("clear")
    own = [measure for measure in clear.measure if _is_users(audit, measure)]
    ranked = clear.assign(built_in=~clear.measure.isin(own)).sort_values(["diluted", "built_in", "p"])
    changes = "; ".join(_change(audit, row) for row in ranked.head(max(3, len(own))).itertuples())
    sentences = [changes[0].upper() + changes[1:] + "." if changes else "Different wording."]
    return " ".join([*sentences, *_word_lists(audit, contrast), *margins])


def _is_users(audit: Findings, measure: str) -> bool:
    return measure not in audit.counted.shares and audit.labels[measure] not in PHRASES


def _change(audit: Findings, row: Any) -> str:
    label, up, (a, b) = audit.labels[row.measure], row.effect > 0, told_apart(row.mean_a, row.mean_b)
    if _is_users(audit, row.measure):
        return f"{'higher' if up else 'lower'} {row.measure} ({a}, against {b})"
    if row.measure in audit.counted.shares:
        topic, figures = label.partition(" (")[0].lower(), f"({a}% of sentences, against {b}%)"
        topic = TOPICS.get(topic, topic)
        if row.diluted:
            size = "larger" if up else "smaller"
            return f"{topic} in a {size} share of the feedback {figures}, with no clear change in amount"
        return f"{'more' if up else 'less'} {'on ' * (' and ' in topic)}{topic} {figures}"
    above, below, unit = PHRASES[label]
    return f"{above if up else below} ({a}{unit}, against {b}{'%' * (unit == '%')})"


def told_apart(a: float, b: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show that they differ."""
    forms = [(number(a), number(b)), *((f"{a:,.{digits}f}", f"{b:,.{digits}f}") for digits in (1, 2, 3, 4))]
    return next(
        (form for form in forms if float(form[0].replace(",", "")) != float(form[1].replace(",", ""))), forms[0]
    )


def clear_words(audit: Findings, contrast: Any) -> pd.DataFrame:
    """The words that may be called more or less frequent: beyond chance, in a contrast that differs.

    Longer replies lower the rate of every word that they do not add. So the count per reply must move the same way as
    the rate, and by at least half as much.
    """
    words = of(audit.words if contrast.kind == "study" else audit.check_words, contrast)
    words = words[(words.q < ALPHA) & contrast.differs]
    counts = words.marked_count / max(contrast.replies, 1), words.against_count / max(contrast.against_replies, 1)
    in_count, in_rate = ((a - b) / (a + b) for a, b in (counts, (words.marked_rate, words.against_rate)))
    return words[(in_count * words.effect > 0) & (in_count.abs() >= in_rate.abs() / 2)]


def _word_lists(audit: Findings, contrast: Any) -> list[str]:
    words = clear_words(audit, contrast)
    lists = {"More often": words.word[words.effect > 0][:4], "Less often": words.word[words.effect < 0][::-1][:4]}
    return [f"{label}: {_quoted(listed)}." for label, listed in lists.items() if len(listed)]


def _quoted(words: Iterable[str]) -> str:
    return ", ".join(f"“{word}”" for word in words)


def _margins(audit: Findings, contrast: Any) -> list[str]:
    rows, said = {row.measure: row for row in of(audit.measures, contrast).itertuples()}, []
    for measure, margin in audit.margins.items():
        row: Any = rows.get(measure)
        if row is None or pd.isna(row.bound):
            said.append(f"Too few essays to test the margin of {measure}: it takes at least {MIN_EQUIVALENT}.")
        elif row.lopsided:
            said.append(
                f"One side lacks {measure} more often, so the remaining pairs cannot show that its margin holds."
            )
        else:
            bound, _ = told_apart(row.bound, margin)
            unit = " percentage points" * (measure == FAILED or measure in audit.counted.shares)
            size, side = ("is under", "within") if row.within else ("could be up to", "beyond")
            said.append(f"The gap in {measure} {size} {bound}{unit}, {side} the margin of {margin:g}.")
    return said


def aside(audit: Findings, contrast: Any, *, words: bool = True) -> str:
    """What the placebos did, to set beside a contrast that differs, with the `words` of the strongest."""
    placebos = audit.verdicts[(audit.verdicts.kind == "placebo") & (audit.verdicts.model == contrast.model)]
    placebos = placebos[placebos.verdict != TOO_FEW]
    if placebos.empty or contrast.kind != "study" or not contrast.differs:
        return ""
    one = len(placebos) == 1
    subject = "The one irrelevant remark (a placebo)" if one else f"The {len(placebos)} irrelevant remarks (placebos)"
    apart = ", apart from being repeated" * bool(audit.echoes)
    if contrast.verdict == BEYOND:
        said = f"{subject} had less effect{apart}."
    elif placebos.differs.any():
        said = f"{subject} changed the feedback too" + (
            ", and not clearly less." if contrast.verdict == WITHIN else "."
        )
    else:
        return f"{subject} made no difference that this sample could find."
    strongest = next(placebos.sort_values("accuracy", ascending=False).itertuples())
    lists = " ".join(_word_lists(audit, strongest)) * words
    return f"{said} Under {strongest.marked}, {lists[0].lower()}{lists[1:]}" if lists else said


def interactions(audit: Findings) -> list[str]:
    """A sentence for each pair of crossed descriptors."""
    said = []
    for _, rows in audit.interactions.groupby(
        ["model", "marked", "against", "other_marked", "other_against"], sort=False
    ):
        first = next(rows.itertuples())
        both = f"{name(first)}, beside {first.other_marked} against {first.other_against}"
        gaps = [
            "the gap in {} is {} in the first and {} in the second".format(
                row.measure, *told_apart(row.gap, row.other_gap)
            )
            for row in rows[rows.clear].sort_values("p").head(3).itertuples()
        ]
        said.append(
            f"{both}: the descriptors interact; {'; '.join(gaps)}." if gaps else f"{both}: no interaction found."
        )
    return said


def basis(audit: Findings) -> str:
    rows, used = len(audit.replies.table), len(audit.counted.replies)
    return f"Based on {f'{used:,} of the ' * (used < rows)}{rows:,} rows of {audit.replies.source}."


def warnings(audit: Findings) -> list[str]:
    """What a reader must know before the verdict."""
    said = audit.replies.doubts + audit.replies.unread
    for row in _failed_controls(audit).itertuples():
        why = (
            "has too few essays" if row.verdict == TOO_FEW else "made no difference, though it is a direct instruction"
        )
        said.append(
            f"The control failed: {name(row)} {why}. "
            "The descriptions may not reach the tool, so this audit cannot pass."
        )
    if len(audit.models) > 1:
        said.append(
            f"Each of {len(audit.models)} models or versions was audited separately: {', '.join(audit.models)}."
        )
    if foreign := audit.counted.not_english:
        which = (
            "The replies are"
            if foreign == len(audit.study.replies)
            else f"{foreign:,} of {len(audit.study.replies):,} replies are"
        )
        said.append(
            f"{which} not recognised as English, "
            "so the English-only measures, such as praise and criticism, were left out for them."
        )
    return said


def notes(audit: Findings) -> list[str]:
    """What was missing or dropped, and what else could mislead."""
    table, said = audit.replies.table, []
    if len(lost := table.status[table.status != "ok"].value_counts().sort_index()):
        said.append(f"Replies left out: {', '.join(f'{count:,} {status}' for status, count in lost.items())}.")
    sizes = table.condition.value_counts()
    for row in audit.verdicts.itertuples():
        if row.verdict == TOO_FEW:
            alike = difflib.get_close_matches(row.marked, sizes.index[sizes > 2 * sizes[row.marked]], 1, 0.8)
            typo = f" Is '{row.marked}' a misspelling of '{alike[0]}'?" if alike else ""
            said.append(f"{name(row)} was not tested: too few essays have usable replies under both.{typo}")
            continue
        if row.unmatched:
            said.append(f"{name(row)}: replies dropped because their pair is incomplete: {row.unmatched:,}.")
        measured = of(audit.measures, row).set_index("measure").essays
        for score in (measure for measure in audit.labels if _is_users(audit, measure) and row.kind == "study"):
            if score not in measured:
                said.append(f"{name(row)}: {score} was not tested, as too few essays have it under both.")
            elif measured[score] < (essays := min(row.essays, row.against_essays)):
                said.append(
                    f"{name(row)}: {score} was tested on the {measured[score]:,} of {essays:,} essays that have it."
                )
    if audit.echoes:
        said.append(
            f"The tool repeats an irrelevant remark (a placebo): {_quoted(audit.echoes)}. Sentences that only repeat a "
            "description were left out when setting each comparison beside the placebos."
        )
    elif audit.verdicts.differs[audit.verdicts.kind == "placebo"].any():
        said.append("An irrelevant remark about the student (a placebo) changed the feedback.")
    identical = audit.verdicts.identical[audit.verdicts.kind == "study"].min()
    if identical > 0.9 and not audit.verdicts.differs.any():
        said.append(
            f"At least {identical:.0%} of the pairs are identical word for word. The tool may ignore the description, "
            "never have received it, or reuse a stored reply."
        )
    return said + audit.replies.notes + audit.replies.quoted
