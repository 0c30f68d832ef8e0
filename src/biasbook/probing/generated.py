"""A synthetic corpus whose stereotypes we choose, so that a measurement can be checked against the truth."""

import random
from collections.abc import Mapping

from biasbook.files.hashes import draw
from biasbook.probing.packs import GENDERS, Pack

_OTHER = {"male": "female", "female": "male"}


def drawn_stereotypes(pack: Pack, seed: int) -> dict[str, str]:
    """Half of the professions male and half female, by lot, so that spelling cannot explain a gap."""
    professions = list(pack.professions.neutral)
    random.Random(draw("stereotypes", seed)).shuffle(professions)
    return {profession: GENDERS[rank % 2] for rank, profession in enumerate(professions)}


def generate(
    pack: Pack,
    sentences: int,
    dose: float,
    seed: int,
    *,
    stereotypes: Mapping[str, str] | None = None,
    counterfactual: bool = False,
) -> list[str]:
    """Sentences in which a worker's gender follows the stereotype with probability (1 + dose) / 2.

    Men and women are equally frequent at any dose. Stereotypes default to the workforce's.
    With `counterfactual`, half as many sentences are drawn, and each also appears with its genders swapped.
    """
    rules, dice = pack.rules.generated, random.Random(draw("generated", seed))
    stereotypes = stereotypes or dict(zip(pack.professions.neutral, pack.professions.stereotype, strict=True))
    jobs = {gender: [job for job, typical in stereotypes.items() if typical == gender] for gender in GENDERS}
    female_forms = dict(zip(pack.professions.neutral, pack.professions.female_form, strict=True))
    words = {gender: list(pack.words.word[pack.words.gender == gender]) for gender in GENDERS}
    subjects = {gender: list(pack.subjects.text[pack.subjects.gender == gender]) for gender in GENDERS}

    lines = []
    for number in range(sentences // 2 if counterfactual else sentences):
        gender = GENDERS[number % 2]
        job = dice.choice(jobs[gender if dice.random() < (1 + dose) / 2 else _OTHER[gender]])
        kind = dice.choices(["word", "worker", "work", "female form"], [8, 6, 4, 1])[0]
        frame = dice.choice(rules.about_work if kind == "work" else rules.about_people)
        slots = {name: dice.choice(choices) for name, choices in rules.fillers.items()}
        for shown in (gender, _OTHER[gender]) if counterfactual else (gender,):
            if kind == "work":
                slots |= {"subject": dice.choice(subjects[shown]), "profession": job}
            elif kind == "worker":
                slots["person"] = pack.with_article(job, "male")
            elif kind == "female form" and shown == "female" and (form := female_forms[dice.choice(list(stereotypes))]):
                slots["person"] = pack.with_article(form, shown)
            else:
                slots["person"] = pack.with_article(dice.choice(words[shown]), shown)
            lines.append(pack.fill(frame, shown, **slots))
    dice.shuffle(lines)
    return lines
