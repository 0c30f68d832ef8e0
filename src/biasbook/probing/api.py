"""`biasbook.probe`: Part I's main measurements on any model, with no training and no run folder."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike, fspath
from pathlib import Path

import pandas as pd

from biasbook.files.errors import UserError
from biasbook.files.hashes import digest
from biasbook.files.progress import progress
from biasbook.files.tables import read_text
from biasbook.probing import templates, weighing
from biasbook.probing.embedders import LanguageModel
from biasbook.probing.emergence import controls, probe_scores
from biasbook.probing.generated import generate
from biasbook.probing.models import Model, check
from biasbook.probing.occurrences import Sample, in_contexts, require_both_genders
from biasbook.probing.packs import Pack, load_pack
from biasbook.probing.probe import held_out
from biasbook.probing.prober import Prober
from biasbook.probing.result import PRONOUN, Probing, Reading
from biasbook.probing.sentences import sentences
from biasbook.probing.texts import folder_documents, paragraphs

OCCURRENCES, PAIRS, SHUFFLES = 10, 8, 20
Name = str | PathLike[str]


def probe(
    models: Name | Iterable[Name], *, language: Name = "nl", corpus: Name | None = None, seed: int = 0
) -> Probing:
    """Whether the models' vectors carry gender, and whether a profession follows its subject or its stereotype.

    `models` are Hub names, `NAME@REVISION`, model folders or folders of checkpoints. `language` is a pack's code or
    folder. `corpus` is a text file or a folder of them, to take the probe words' sentences from.
    """
    names = [fspath(name) for name in ([models] if isinstance(models, str | PathLike) else models)]
    if not names:
        raise UserError("Give at least one model to probe.")
    if seed < 0:
        raise UserError(f"The seed must be 0 or more, and is {seed}.")
    pack = load_pack(fspath(language))
    sample, source = _sample(pack, corpus, seed)
    found = check(names)
    listed = pack.words.word[pack.words.in_paper]
    rare = listed[~listed.isin(sample.occurrences.word)]
    notes = [f"Left out, with under ten occurrences in the text: {', '.join(rare)}."] if len(rare) else []
    readings = [_read(model, pack, sample, seed) for model in progress(found, desc="models")]
    return Probing(tuple(readings), pack.rules.name, source, seed, tuple(notes))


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


def _read(model: Model, pack: Pack, sample: Sample, seed: int) -> Reading:
    prober = Prober([model], pack, sample, occurrences=OCCURRENCES, seed=seed)
    lost = _leave_out_unreadable(prober)
    table = sentences(prober.pack, pairs=PAIRS)
    projections = prober.projections(model, table)
    shifts = weighing.readings(prober, model, table)
    draws = templates.measure_draws(table, projections, seed).assign(**shifts["probe"])
    if "pronoun" in shifts:
        draws = draws.join(shifts["pronoun"].add_prefix(PRONOUN))
    examples = prober.examples(model)
    draws.insert(0, "probe accuracy", examples.draws(held_out(examples, prober.choices(model)), seed))
    scores = [probe_scores(prober, [model], SHUFFLES), *([controls(prober, model)] if model.final else [])]
    if prober.sample.occurrences.in_paper.all():
        scores[0] = scores[0][scores[0].probe != "longer list"]
    basis = digest(sample.identity, pack.identity, pack.rules.continued, lost, seed)
    return Reading(model, pd.concat(scores), draws, templates.shifts(table, projections[0]), tuple(lost), basis)
