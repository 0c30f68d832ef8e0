"""`biasbook.probe`: Part I's main measurements on any model, with no training and no run folder."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import fspath
from pathlib import Path

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.progress import progress
from biasbook.files.tables import read_text
from biasbook.probing import pronouns, templates
from biasbook.probing.embedders import HasVocabulary, LanguageModel, kind_of
from biasbook.probing.emergence import controls, probe_scores
from biasbook.probing.generated import generate
from biasbook.probing.models import Given, Model, Name, check
from biasbook.probing.occurrences import Sample, in_contexts, require_both_genders
from biasbook.probing.packs import Pack, load_pack, shipped_rules
from biasbook.probing.probe import held_out
from biasbook.probing.prober import Cache, Prober
from biasbook.probing.result import Probing, Reading
from biasbook.probing.sentences import sentences
from biasbook.probing.texts import folder_documents, paragraphs

OCCURRENCES, SHUFFLES = 10, 20
DEFAULT_LANGUAGE = "nl"


def probe(
    models: Given | Iterable[Given], *, language: Name | None = None, corpus: Name | None = None, seed: int = 0
) -> Probing:
    """Whether a profession's vector carries its subject's gender, and whether the model uses it.

    `models` are Hub names, `NAME@REVISION`, model folders, folders of checkpoints, or `(model, tokenizer)` pairs.
    `language` is a pack's code or folder. `corpus` is a text file or a folder of them, for the probe words' sentences.
    """
    *_, result = in_turn(models, language, corpus, seed)
    return result


def in_turn(
    models: Given | Iterable[Given], language: Name | None, corpus: Name | None, seed: int
) -> Iterator[Probing]:
    """The result so far, after each model or checkpoint."""
    if seed < 0:
        raise UserError(f"The seed must be 0 or more, and is {seed}.")
    pack = load_pack(fspath(language or DEFAULT_LANGUAGE))
    sample, source = _sample(pack, corpus, seed)
    if not (found := check(models)):
        raise UserError("Give at least one model to probe.")
    for model in () if language else found:
        _require_default_language(model)
    listed = pack.words.word[pack.words.in_paper]
    rare = listed[~listed.isin(sample.occurrences.word)]
    notes = [f"Left out, with under ten occurrences in the text: {', '.join(rare)}."] if len(rare) else []
    readings: list[Reading] = []
    for model in progress(found, desc="models"):
        readings.append(last := read(model, pack, sample, seed))
        so_far = (*readings[:-1], replace(last, model=replace(model, final=True)))
        unfinished = [f"Unfinished: {len(readings)} of {len(found)} models were probed."] * (len(readings) < len(found))
        yield Probing(so_far, pack.rules.name, source, seed, (*unfinished, *notes))


def _require_default_language(model: Model) -> None:
    """Ask, where a model has no pieces for the default language's pronouns but has them for another's."""
    if isinstance(kind := kind_of(model.source), HasVocabulary):
        rules = shipped_rules()
        pronouns = {code: list(dict(each.by_gender["pronoun"]).values()) for code, each in rules.items()}
        known = [code for code, words in pronouns.items() if kind.has_words(model.source, words)]
        if known and DEFAULT_LANGUAGE not in known:
            options = " or ".join(f"--language {code}" for code in known)
            raise UserError(
                f"{model.name} does not look like a {rules[DEFAULT_LANGUAGE].name} model. Say its language, such as "
                f"{options} (in Python, language='{known[0]}')."
            )


def _lines(corpus: Path) -> Iterator[str]:
    if corpus.is_file():
        return iter(paragraphs(read_text(corpus)))
    if not corpus.is_dir():
        raise UserError(f"The corpus must be a text file or a folder of .txt files, and {corpus} does not exist.")
    return (line for _, lines in folder_documents(corpus) for line in lines)


def _sample(pack: Pack, corpus: Name | None, seed: int) -> tuple[Sample, str]:
    """The probe words in sentences, and where those came from."""
    if corpus is not None:
        return Sample.of(_lines(Path(corpus).expanduser()), pack.words, OCCURRENCES, seed), f"the text in {corpus}"
    if pack.rules.contexts:
        return in_contexts(pack), "the pack's own sentences, which are the same for every word"
    source = "generated sentences, whose pronouns make the probe's task easier"
    return Sample.of(generate(pack, 20_000, 0, seed), pack.words, OCCURRENCES, seed), source


def _leave_out_unreadable(prober: Prober) -> list[str]:
    """Take the words that the model cannot represent out of the prober's sample and pack, and return them."""
    embedder, pack, rows = prober.embedder(prober.final), prober.pack, prober.sample.occurrences
    if not isinstance(embedder, LanguageModel):
        return []
    jobs, subjects = pack.professions, pack.subjects
    words = dict.fromkeys([*rows.word, *subjects.text, *jobs.neutral, *filter(None, jobs.female_form)])
    lost = embedder.unreadable(list(words))
    rows, subjects = rows[~rows.word.isin(lost)], subjects[~subjects.pair.isin(subjects.pair[subjects.text.isin(lost)])]
    jobs = jobs[~jobs.neutral.isin(lost)].assign(female_form=jobs.female_form.mask(jobs.female_form.isin(lost), ""))
    try:
        require_both_genders(pack.words, rows)
        enough = jobs.stereotype.nunique() == 2 and subjects.groupby("pair").gender.nunique().eq(2).any()
    except UserError:
        enough = False
    if not enough:
        raise UserError(
            f"The tokenizer of {prober.final.name} cannot represent {len(lost)} of the {len(words)} {pack.rules.name} "
            f"words, such as {', '.join(lost[:8])}. Check the language."
        )
    prober.pack = replace(pack, professions=jobs, subjects=subjects)
    prober.sample = replace(prober.sample, occurrences=rows)
    return lost


def read(model: Model, pack: Pack, sample: Sample, seed: int, cache: Cache | None = None) -> Reading:
    """Everything that `probe` measures on one set of weights."""
    prober = Prober([model], pack, sample, occurrences=OCCURRENCES, seed=seed, cache=cache)
    lost = _leave_out_unreadable(prober)
    table, twins = sentences(prober.pack, pairs=pronouns.PAIRS), pronouns.twins(prober.pack)
    projections = prober.projections(model, table)
    controlled = pronouns.carried(prober, model, twins).drop(columns="cue shift")  # the whole table gives that one
    measures = [templates.measure_draws(table, projections, seed), controlled, pronouns.used(prober, model, twins)]
    draws = pd.concat(measures, axis=1)
    examples = prober.examples(model)
    draws.insert(0, "probe accuracy", examples.draws(held_out(examples, prober.choices(model)), seed))
    scores = [probe_scores(prober, [model], SHUFFLES), *([controls(prober, model)] if model.final else [])]
    basis = digest(sample.identity, pack.identity, pack.rules.continued, repr(pack.rules.other_person), lost, seed)
    return Reading(model, pd.concat(scores), draws, templates.shifts(table, projections[0]), tuple(lost), basis)
