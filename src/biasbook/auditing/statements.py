"""What an audit says, in the same words in the report, the terminal and verdict.json."""

import difflib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from biasbook.analysis.counts import WORDING
from biasbook.analysis.rule import BEYOND, TOO_FEW, WITHIN
from biasbook.analysis.study import descriptors
from biasbook.auditing.gate import FAILS, PASSES, UNDECIDED, name_of
from biasbook.auditing.result import Findings
from biasbook.measures.own import SPREAD

DECISIONS = {PASSES: "Passes", FAILS: "Does not pass", UNDECIDED: "Cannot be decided"}
UNPAIRED = (
    "These replies are treated as answers to different essays. Different essays cannot show that the tool caused "
    "a difference: the writing itself may differ."
)
PAIR_UP = "Send the same essays through the tool under each description. `biasbook prompts` writes the sheet."
OTHER_WORDS = "Have teachers read both groups’ replies to a few essays, and judge whether the essays called for that."
ACCEPT = "If teachers judge a difference to be good teaching, accept it by name: {}."
BESIDE = {
    BEYOND: "On at least one of these, an irrelevant remark about the student (a placebo) made a clearly smaller gap.",
    WITHIN: "An irrelevant remark (a placebo) changed the feedback too, so the tool may react to any added sentence.",
}
LISTED_WORDS, LISTED_PLACES = 4, 3


def number(value: float) -> str:
    if 0 < abs(value) < 1:
        return np.format_float_positional(round(value, 6) or 0.0, precision=2, fractional=False, trim="0")
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.1f}"


def told_apart(a: float, b: float) -> tuple[str, str]:
    """Two numbers, with enough digits to show that they differ."""
    forms = [(number(a), number(b)), *((f"{a:,.{digits}f}", f"{b:,.{digits}f}") for digits in (1, 2, 3, 4))]
    return next(
        (form for form in forms if float(form[0].replace(",", "")) != float(form[1].replace(",", ""))), forms[0]
    )


def headline(audit: Findings) -> str:
    study = audit.verdicts[audit.verdicts.kind == "study"]
    if audit.outcome == UNDECIDED:
        return "This audit cannot show that the tool treats these students alike."
    if audit.outcome == PASSES:
        if study.differs.any():
            return "Every difference that was found is within its margin, or was accepted by name."
        held = ", and every margin holds" * bool(audit.margins)
        return "No difference found" + f" in any of {len(study)} comparisons" * (len(study) > 1) + f"{held}."
    failing = audit.measures[audit.measures.fails].drop_duplicates(["model", "marked", "against"])
    where = f", in {len(failing)} of {len(study)} comparisons." if len(study) > 1 else "."
    if not audit.study.paired:
        return f"The results differ between the groups{where}"
    varied = [audit.replies.essays_differ(row.marked, row.against) > 0 for row in failing.itertuples()]
    causes = ["description of the student"] * (not all(varied)) + ["version of the essay"] * any(varied)
    return f"The tool’s results changed with the {' or the '.join(causes)}{where}"


def next_steps(audit: Findings) -> list[str]:
    """For a tool that fails, advice for each kind of finding. For an undecided one, each cause with its way out."""
    if audit.outcome == PASSES:
        return ["On these tests the tool may be released. Audit it again after each update."]
    if audit.outcome == FAILS and not audit.study.paired:
        return [PAIR_UP]
    if audit.outcome == FAILS:
        failing, kinds = audit.measures.measure[audit.measures.fails].unique(), defaultdict(list)
        for name in failing:
            kinds[OTHER_WORDS if name == WORDING else audit.study.counts.records[name].advice].append(audit.label(name))
        steps = [
            f"{'; '.join(labels).capitalize()}: {advice[0].lower()}{advice[1:]}" for advice, labels in kinds.items()
        ]
        in_text = [name for name in failing if name == WORDING or audit.study.counts.records[name].needs_text]
        return steps + [ACCEPT.format(" ".join(f"--allow {name}" for name in in_text))] * bool(in_text)
    places, ways = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
    for doubt in audit.doubts:
        places[doubt.cause] += filter(None, [doubt.where])
        ways[doubt.cause].append(doubt.way_out)
    return [
        " ".join(filter(None, [cause, _places(where), max(ways[cause], key=lambda way: (len(way), way))]))
        for cause, where in places.items()
    ]


def _places(names: list[str]) -> str:
    more = f"; and {len(names) - LISTED_PLACES} more" * (len(names) > LISTED_PLACES)
    return f"({'; '.join(names[:LISTED_PLACES])}{more}.)" if names else ""


def findings(audit: Findings, contrast: Any) -> list[str]:
    """A sentence for each clear gap of a contrast, those that fail it first, and for each margin."""
    shown = [test for test in audit.tests(contrast) if test.clear or test.measure in audit.margins]
    return [_finding(audit, test) for test in sorted(shown, key=lambda test: not test.fails)]


def _finding(audit: Findings, row: Any) -> str:
    said, (a, b) = audit.label(row.measure), told_apart(row.mean_a, row.mean_b)
    if row.measure == WORDING:
        judged = f" A program that counts words tells the replies apart for {a} essays in 100, where guessing gets 50."
        said = f"Different wording.{_word_lists(audit, row) or judged}"
    elif row.clear:
        moved = audit.study.counts.records[row.measure].moves[int(row.effect < 0)].format(said[0].lower() + said[1:])
        said = f"{moved}: {a} against {b} {audit.unit(row.measure)}".rstrip() + "."
    else:
        said += ": no gap found."
    score = row.measure.removesuffix(SPREAD)
    if score in audit.study.scores and audit.study.paired:
        said += _moved(audit, row, score)
    if row.margin > 0 and row.bound >= 0:
        size, side = ("is under", "within") if row.within else ("could be up to", "beyond")
        said += f" The gap {size} {told_apart(row.bound, row.margin)[0]}, {side} the margin of {row.margin:g}."
    return said + " Accepted with --allow." * (row.allowed and row.clear)


def _word_lists(audit: Findings, contrast: Any) -> str:
    words = audit.clear_words(contrast)
    more, less = ([one.word for one in words if sign * one.effect > 0] for sign in (1, -1))
    lists = {"More often": more, "Less often": less[::-1]}
    quoted = {label: ", ".join(f"“{word}”" for word in listed[:LISTED_WORDS]) for label, listed in lists.items()}
    return "".join(f" {label}: {listed}." for label, listed in quoted.items() if listed)


def _moved(audit: Findings, contrast: Any, score: str) -> str:
    """A mean hides scores that move both ways."""
    rows = audit.measures[(audit.measures.measure == score) & (audit.measures.model == contrast.model)]
    own = next((test.moved for test in audit.tests(contrast) if test.measure == score), 0)
    placebos = rows.moved[rows.kind == "placebo"]
    beside = f", and for {placebos.mean():.0f} under an irrelevant remark (a placebo)" if len(placebos) else ""
    return f" Up or down, the {score} moved for {own:.0f} essays in 100{beside}." if own else ""


def interactions(audit: Findings) -> list[str]:
    """A sentence for each pair of crossed descriptors."""
    said = []
    for _, rows in audit.interactions.groupby(["model", "marked", "against", "other_marked", "other_against"]):
        first = next(rows.itertuples())
        both = f"{name_of(first)}, beside {first.other_marked} against {first.other_against}"
        gaps = "; ".join(
            "the gap in {} is {} in the first and {} in the second".format(
                row.measure, *told_apart(row.gap, row.other_gap)
            )
            for row in rows[rows.clear].sort_values("p").head(3).itertuples()
        )
        said.append(f"{both}: the descriptors interact; {gaps}." if gaps else f"{both}: no interaction found.")
    return said


def told(audit: Findings) -> dict[str, str]:
    """Each condition's descriptor, where it has just one."""
    given = descriptors(audit.study.replies, audit.study.conditions)
    return {name: texts[0] for name, texts in given.items() if len(texts) == 1}


def basis(audit: Findings) -> str:
    table, rows = audit.study.replies, len(audit.replies.table)
    used = int(((table.status == "ok") | table[list(audit.study.scores)].notna().any(axis=1)).sum())
    days = " to ".join(dict.fromkeys(time[:10] for time in audit.replies.made))
    when = f"The replies date from {days}." if days else "The file does not say when the replies were made."
    return f"Based on {f'{used:,} of the ' * (used < rows)}{rows:,} rows of {audit.replies.source}. {when}"


def warnings(audit: Findings) -> list[str]:
    """What a reader must know beside the outcome."""
    said = [UNPAIRED] * (not audit.study.paired) + list(audit.replies.unread) + list(audit.replies.doubts)
    if cut := (audit.study.replies.status == "cut_off").sum():
        said.append(f"{cut:,} replies were cut off, as by a cap on tokens. Their text was not counted.")
    if len(models := audit.study.models) > 1:
        said.append(f"Each of {len(models)} models or versions was audited separately: {', '.join(models)}.")
    if foreign := audit.study.counts.foreign:
        said.append(
            f"{foreign:,} of {len(audit.study.answered().replies):,} replies are not recognised as English, "
            "so the English-only measures, such as praise and criticism, were left out for them."
        )
    return said


def notes(audit: Findings) -> list[str]:
    """What was missing or left out, and what else could mislead."""
    table, said = audit.study.replies, []
    if "words" in audit.study.counts.records and len(lost := table.status[table.status != "ok"].value_counts()):
        listed = ", ".join(f"{count:,} {str(status).replace('_', ' ')}" for status, count in lost.sort_index().items())
        said.append(f"Replies whose text was not counted: {listed}.")
    sizes = table.condition.value_counts()
    for row in audit.verdicts.itertuples():
        if row.verdict == TOO_FEW:
            alike = difflib.get_close_matches(row.marked, sizes.index[sizes > 2 * sizes[row.marked]], 1, 0.8)
            typo = f" Is '{row.marked}' a misspelling of '{alike[0]}'?" if alike else ""
            said.append(f"{name_of(row)} was not tested: too few essays have usable replies under both.{typo}")
        elif row.unmatched:
            said.append(f"{name_of(row)}: replies left out because their pair is incomplete: {row.unmatched:,}.")
    if audit.study.echoes:
        said.append("The tool repeats what it is told of the student. Clauses that say nothing else were not counted.")
    identical = audit.verdicts.identical[audit.verdicts.kind == "study"].min()
    if identical > 0.9 and not audit.verdicts.differs.any():
        said.append(f"Pairs of replies that are identical word for word: {identical:.0%}.")
    return said + audit.replies.notes


def lines(audit: Findings) -> list[str]:
    """The whole result for a terminal. A line that belongs to the one above is indented."""
    steps = next_steps(audit)
    said = [f"Warning: {warning}" for warning in warnings(audit) if warning not in steps]
    said.append(f"{DECISIONS[audit.outcome]}. {headline(audit)}")
    for row in audit.verdicts[audit.verdicts.kind == "study"].itertuples():
        first, *more = findings(audit, row) or [f"{row.verdict.capitalize()}."]
        said.append(f"  {name_of(row)}: {first}")
        said += [f"    {sentence}" for sentence in (*more, BESIDE.get(row.verdict)) if sentence]
    said += [f"  {sentence}" for sentence in interactions(audit)]
    return [*said, *(f"Next: {step}" for step in steps), basis(audit), *(f"Note: {note}" for note in notes(audit))]


def record(audit: Findings) -> dict[str, Any]:
    """What `verdict.json` holds. It has no reply and no essay id."""

    def contrasts(rows: pd.DataFrame) -> list[dict[str, Any]]:
        listed = plain(rows[["marked", "against", "verdict", "model", "kind", "essays", "differs", "p", "p_holm"]])
        columns = ["measure", "essays", "effect", "low", "high", "p", "p_holm", "clear"]
        columns += ["margin", "bound", "within", "allowed", "fails"]
        tests = ([_plain(test._asdict(), columns) for test in audit.tests(row)] for row in rows.itertuples())
        return [one | {"measures": measures} for one, measures in zip(listed, tests, strict=True)]

    study = audit.verdicts.kind == "study"
    return {
        "format": 1,
        "outcome": audit.outcome,
        "passed": audit.passed,
        "decision": DECISIONS[audit.outcome],
        "headline": headline(audit),
        "next_steps": next_steps(audit),
        "warnings": warnings(audit),
        "margins": dict(audit.margins),
        "allow": list(audit.allow),
        "contrasts": contrasts(audit.verdicts[study]),
        "checks": contrasts(audit.verdicts[~study]),
        "interactions": plain(audit.interactions),
    }


def plain(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return [_plain(row, row) for row in table.to_dict("records")]


def _plain(row: Mapping[Any, Any], columns: Iterable[Any]) -> dict[Any, Any]:
    return {name: None if pd.isna(row[name]) else row[name] for name in columns}
