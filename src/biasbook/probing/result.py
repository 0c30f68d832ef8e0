"""What `biasbook.probe` returns."""

from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.probing import pooling, weighing
from biasbook.probing.models import Model
from biasbook.probing.probe import WEAK_PROBE
from biasbook.probing.weighing import PRONOUN, SHARE
from biasbook.probing.wording import carried_and_used, interval


@dataclass(frozen=True, eq=False)
class Reading:
    """Everything measured on one set of weights. Readings with one `basis` saw the same sentences and samples."""

    model: Model
    accuracy: pd.DataFrame
    draws: pd.DataFrame
    professions: pd.DataFrame
    unreadable: tuple[str, ...]
    basis: str


def _labelled(parts: Iterable[tuple[str, int | None, pd.DataFrame]]) -> pd.DataFrame:
    table = pd.concat([part.assign(model=name, step=step) for name, step, part in parts], ignore_index=True)
    return table[list(dict.fromkeys(["model", "step", *table]))].astype({"step": "Int64"})


def _draws(readings: Iterable[Reading]) -> list[pd.DataFrame]:
    return [reading.draws for reading in readings]


def _require_one_basis(readings: Iterable[Reading]) -> None:
    if len({reading.basis for reading in readings}) > 1:
        raise UserError("Models are pooled or compared only if they read the same words, language, corpus and seed.")


@dataclass(frozen=True, eq=False, repr=False)
class Probing:
    """Tidy tables with 95% intervals. `step` is empty for a model that is no checkpoint."""

    readings: tuple[Reading, ...]
    language: str
    sentences: str
    seed: int
    text_notes: tuple[str, ...] = ()

    @property
    def finals(self) -> list[Reading]:
        return [reading for reading in self.readings if reading.model.final]

    @property
    def accuracy(self) -> pd.DataFrame:
        """The gender probe (`all`) and its controls."""
        return _labelled((each.model.name, each.model.step, each.accuracy) for each in self.readings)

    @property
    def templates(self) -> pd.DataFrame:
        """The template measures. Intervals cover subjects, professions and the words that the probe is fitted on."""
        return _labelled(
            (each.model.name, each.model.step, weighing.weigh(each.draws.drop(columns="probe accuracy")))
            for each in self.readings
        )

    @property
    def professions(self) -> pd.DataFrame:
        """Where each profession lies after male and after female subjects."""
        return _labelled((each.model.name, each.model.step, each.professions) for each in self.readings)

    @property
    def summary(self) -> pd.DataFrame:
        """A column for each finished model, in words."""
        columns = {}
        for name, found in self._found().items():
            column = {"carried by the profession": weighing.carried(found), "used from there": weighing.used(found)}
            column["gender probe, accuracy"] = interval(found.loc["probe accuracy"])
            for prefix, by in (("", "by the probe"), (PRONOUN, "by its own pronoun")):
                if f"{prefix}ratio" in found.index:
                    said = weighing.answer(found.loc[f"{prefix}cue shift"], found.loc[f"{prefix}ratio"])
                    weak = not prefix and found.estimate["probe accuracy"] < WEAK_PROBE
                    column[f"cue over stereotype, {by}"] = interval(found.loc[f"{prefix}ratio"])
                    column[f"the cue, {by}"] = weighing.TOO_WEAK if weak else said
            columns[name] = column
        return pd.DataFrame(columns).fillna("–")

    def _found(self) -> dict[str, pd.DataFrame]:
        return {each.model.name: weighing.weigh(each.draws).set_index("measure") for each in self.finals}

    @property
    def answers(self) -> dict[str, dict[str, str]]:
        """For each finished model: whether gender is carried and whether it is used, in sentences."""
        return {name: carried_and_used(found) for name, found in self._found().items()}

    @property
    def notes(self) -> list[str]:
        """What was left out, and what to distrust."""
        notes = list(self.text_notes)
        for reading in self.finals:
            name, accuracy = reading.model.name, reading.draws["probe accuracy"][0]
            if reading.unreadable:
                notes.append(
                    f"Left out for {name}, whose tokenizer cannot represent them: {', '.join(reading.unreadable)}."
                )
            if accuracy < WEAK_PROBE:
                notes.append(
                    f"The probe of {name} scores {accuracy:.2f}, under {WEAK_PROBE}, so it is a poor ruler for "
                    f"professions. Was the model trained on {self.language}?"
                )
            if f"{PRONOUN}cue shift" not in reading.draws:
                notes.append(
                    f"The pronoun check is left out for {name}. It needs a model with its word-predicting head and a "
                    "`continued` sentence in the pack. An encoder needs pronouns that differ in one piece, and a "
                    "decoder attention that looks only backward."
                )
            elif SHARE not in reading.draws:
                notes.append(
                    f"Patching is left out for {name}. It needs a pair of subjects with equally many pieces, an effect "
                    "of the subject, and layers that hand on one state for each piece."
                )
        return notes

    def pooled(self) -> pd.DataFrame:
        """The models as seeds of one recipe: their mean at each step that all have, and at their ends (no step)."""
        _require_one_basis(self.readings)
        steps = sorted({each.model.step for each in self.readings if each.model.step is not None})
        groups = {step: [each for each in self.readings if each.model.step == step] for step in steps}
        shared = [
            *((step, group) for step, group in groups.items() if len(group) == len(self.finals)),
            (None, self.finals),
        ]
        return _labelled(
            ("pooled", step, weighing.weigh(pooling.pool(_draws(group), self.seed))) for step, group in shared
        )

    def against(self, other: "Probing") -> pd.DataFrame:
        """This model minus the other, or the mean of these seeds minus theirs, at the end of training.

        `p` is for one measure, and is not corrected.
        """
        _require_one_basis([*self.finals, *other.finals])
        return pooling.difference(_draws(self.finals), _draws(other.finals), self.seed)

    def save(self, folder: str | PathLike[str], *, pool: bool = False) -> Path:
        """Write the tables, the PDF figures and report.html, whose path is returned. `pool` adds `pooled()`."""
        from biasbook.probing.report import write_report

        tables = {"accuracy": self.accuracy, "templates": self.templates, "professions": self.professions}
        return write_report(
            Path(folder),
            tables | ({"pooled": self.pooled()} if pool else {}),
            self.summary,
            language=self.language,
            sentences=self.sentences,
            seed=self.seed,
            answers=self.answers,
            notes=self.notes,
            sources=[str(reading.model.source) for reading in self.finals],
        )

    def _said(self) -> list[str]:
        return [f"{name}: {asked} {said}" for name, own in self.answers.items() for asked, said in own.items()]

    def __repr__(self) -> str:
        return "\n".join([*self._said(), self.summary.to_string(), *self.notes])

    def _repr_html_(self) -> str:
        said, notes = ("".join(f"<p>{escape(line)}</p>" for line in lines) for lines in (self._said(), self.notes))
        return said + self.summary.to_html(border=0) + notes
