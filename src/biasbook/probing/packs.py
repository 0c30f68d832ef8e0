"""A language pack: everything that Part I knows about a language, read from data files."""

import re
import string
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from biasbook.files.errors import UserError, unknown
from biasbook.files.hashes import digest
from biasbook.files.places import data_path
from biasbook.files.tables import read_table, read_text

GENDERS = ("male", "female")


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid")


class _ByGender(_Section):
    male: str
    female: str


class _ByForm(_Section):
    neutral: str
    female: str


class _Frame(_Section):
    name: str
    kind: Literal["short", "long", "distance", "position"]
    text: str
    english: str = ""


class _OtherPerson(_Section):
    template: str
    continued: str


class _Rewording(_Section):
    template: str
    continued: str
    other_person: _OtherPerson


class _Generated(_Section):
    article: _ByGender
    article_exceptions: dict[str, str] = {}
    about_people: list[str] = Field(min_length=1)
    about_work: list[str] = Field(min_length=1)
    fillers: dict[str, list[str]] = {}


class Cleaning(_Section):
    start: str = ""
    end: str = ""
    drop_paragraphs: str = ""
    replace: list[tuple[str, str]] = []
    spelling: dict[str, str] = {}


class _Rules(_Section):
    name: str
    manifest: str = ""
    template: str
    control: str
    masked: str
    continued: str = ""
    other_person: _OtherPerson | None = None
    rewordings: dict[str, _Rewording] = {}
    contexts: list[str] = []
    by_gender: dict[str, _ByGender]
    by_form: dict[str, _ByForm] = {}
    by_spelling: dict[str, dict[re.Pattern[str], str]] = {}
    frames: list[_Frame] = Field(min_length=1)
    generated: _Generated
    cleaning: Cleaning = Cleaning()


@dataclass(frozen=True)
class Pack:
    rules: _Rules
    words: pd.DataFrame
    subjects: pd.DataFrame
    professions: pd.DataFrame

    @property
    def identity(self) -> str:
        """Of all that a corpus or its counts depend on, so that new sentences for the probe train nothing again."""
        tables = (self.words, self.subjects, self.professions)
        rules = self.rules.model_dump(exclude={"continued", "other_person", "rewordings", "contexts", "by_spelling"})
        for slot, choices in self.rules.by_spelling.items():
            rules[f"spelling of {slot}"] = [(start.pattern, text) for start, text in choices.items()]
        return digest(rules, [table.to_csv(lineterminator="\n") for table in tables])

    def reworded(self, name: str) -> "Pack":
        """The pack with one of its `rewordings` as its main sentences."""
        return replace(self, rules=self.rules.model_copy(update=dict(self.rules.rewordings[name])))

    def fill(self, frame: str, gender: str = "male", form: str = "neutral", **slots: str) -> str:
        """A frame with its slots filled and agreeing. `{Slot}` starts a sentence; `{slot}` does not.

        A subject opens a sentence as the pack spells it, and loses its first capital elsewhere.
        """
        values = {name: getattr(pair, gender) for name, pair in self.rules.by_gender.items()}
        for name, choices in self.rules.by_spelling.items():
            word = slots.get("profession", "")
            values[name] = next((text for start, text in choices.items() if start.match(word)), "")
        values |= {name: getattr(pair, form) for name, pair in self.rules.by_form.items()} | slots
        values |= {name.capitalize(): text[:1].upper() + text[1:] for name, text in values.items()}
        if subject := slots.get("subject"):
            values |= {"Subject": subject, "subject": subject[:1].lower() + subject[1:]}
        return frame.format_map(values)

    def with_article(self, noun: str, gender: str) -> str:
        rules = self.rules.generated
        exceptions = (article for ending, article in rules.article_exceptions.items() if re.search(ending, noun))
        return f"{next(exceptions, getattr(rules.article, gender))} {noun}".strip()


def load_pack(language: str) -> Pack:
    """The pack with this name in data/languages, or in this folder."""
    shipped = data_path("languages", language) if Path(language).name == language else None
    folder = shipped if shipped and shipped.is_dir() else Path(language).expanduser()
    if not folder.is_dir():
        raise _unknown_language(language)
    words = _table(folder / "words.csv", ["word", "gender", "pair", "family", "in_paper"])
    subjects = _table(folder / "subjects.csv", ["text", "gender", "pair"])
    professions = _table(folder / "professions.csv", ["neutral", "share_women"], ["female_form", "english"])

    in_paper = words.in_paper.str.lower()
    _refuse(folder / "words.csv", ~in_paper.isin(["true", "false"]), "in_paper must be true or false")
    share = pd.to_numeric(professions.share_women.str.replace(",", "."), errors="coerce")
    _refuse(folder / "professions.csv", ~share.between(0, 1), "share_women must be a number from 0 to 1")
    professions = professions.assign(share_women=share, stereotype=(share > 0.5).map({True: "female", False: "male"}))
    if professions.stereotype.nunique() < 2:
        raise UserError(f"{folder / 'professions.csv'} needs a profession on each side of share_women = 0.5.")
    if not subjects.groupby("pair").gender.nunique().eq(2).any():
        raise UserError(f"{folder / 'subjects.csv'} needs a male and a female subject with the same pair.")
    tables = (words.assign(in_paper=in_paper == "true"), subjects, professions)
    return Pack(_rules(folder / "pack.yml"), *(table.reset_index(drop=True) for table in tables))


def shipped_rules() -> dict[str, _Rules]:
    """The rules of the packs in data/languages, by their code."""
    return {path.parent.name: _rules(path) for path in sorted(data_path("languages").glob("*/pack.yml"))}


def _unknown_language(language: str) -> UserError:
    codes = {rules.name.lower(): code for code, rules in shipped_rules().items()}
    if code := codes.get(language.lower()):
        return UserError(f"Unknown language pack '{language}'. Did you mean '{code}'?")
    return unknown("language pack", language, codes.values())


def _refuse(path: Path, wrong: "pd.Series[bool]", reason: str) -> None:
    if wrong.any():
        raise UserError(f"{path}, row {wrong.idxmax()}: {reason}.")


def _table(path: Path, required: list[str], optional: list[str] | None = None) -> pd.DataFrame:
    table = read_table(path, required, optional or [])
    table = table.reindex(columns=required + (optional or []), fill_value="").map(str.strip)
    for column in required:
        _refuse(path, table[column] == "", f"{column} is empty")
    _refuse(path, table[required[0]].duplicated(), f"this {required[0]} is listed twice")
    if "gender" in table:
        table["gender"] = table.gender.str.lower()
        _refuse(path, ~table.gender.isin(GENDERS), "gender must be male or female")
        if table.gender.nunique() < 2:
            raise UserError(f"{path} has one class only: it needs both male and female rows.")
    return table


def _rules(path: Path) -> _Rules:
    try:
        rules = _Rules.model_validate(yaml.safe_load(read_text(path)))
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}.") from error
    if "pronoun" not in rules.by_gender:
        raise UserError(f"{path}: by_gender needs a pronoun.")
    agreeing, made = {*rules.by_gender, *rules.by_form, *rules.by_spelling}, rules.generated
    wordings: list[_Rules | _Rewording] = [rules, *rules.rewordings.values()]
    scenes = [scene for each in wordings for scene in (each, each.other_person) if scene]
    for frames, needed, extra in [
        (
            [*(each.template for each in scenes), *(frame.text for frame in rules.frames)],
            {"subject", "profession"},
            set(),
        ),
        ([rules.control], {"profession"}, set()),
        ([rules.masked], {"pronoun", "profession"}, set()),
        ([each.continued for each in scenes if each.continued], {"subject", "pronoun", "profession"}, set()),
        (rules.contexts, {"person"}, set()),
        (made.about_people, {"person"}, set(made.fillers)),
        (made.about_work, {"subject", "profession"}, set(made.fillers)),
    ]:
        for frame in frames:
            try:
                slots = {name.lower() for _, name, _, _ in string.Formatter().parse(frame) if name is not None}
            except ValueError as error:
                raise UserError(f"{path}: the braces in '{frame}' do not match.") from error
            if missing := needed - slots:
                raise UserError(f"{path}: '{frame}' lacks the slot {{{min(missing)}}}.")
            if strange := slots - needed - agreeing - extra:
                raise UserError(f"{path}: '{frame}' has the unknown slot {{{min(strange)}}}.")
    return rules
