"""The whole of `probe`, on invented models whose answers are known, and once on a real decoder."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch
from typer.testing import CliRunner

from biasbook.cli import app
from biasbook.files.errors import UserError
from biasbook.files.hashes import draw
from biasbook.probing import api, models, prober, pronouns
from biasbook.probing.packs import load_pack
from helpers.replication.wired import wired

PACK = load_pack("en")
SIGN = {"male": 1, "female": -1}
WORDS = dict(zip(PACK.words.word, PACK.words.gender.map(SIGN), strict=True))
JOBS = dict(zip(PACK.professions.neutral, PACK.professions.stereotype.map(SIGN), strict=True))
SUBJECTS = dict(zip(PACK.subjects.text, PACK.subjects.gender.map(SIGN), strict=True))


@dataclass
class Invented:
    """Its one dimension is gender. A profession moves by `cue` with its subject, and by 1 with its stereotype."""

    cue: float
    knows_gender: bool = True
    unknown: tuple = ()

    depth = 0

    def along(self, text, word):
        subject, own, _ = text.partition(" is ")
        return ((self.cue * SUBJECTS[subject] if own else 0) + JOBS[word]) / 2 if word in JOBS else WORDS[word]

    def vectors(self, spans, *, every_layer=False):
        words = [row.text[row.start : row.end] for row in spans.itertuples()]
        own = {word: 0.05 * np.random.default_rng(draw(word)).normal(size=1) for word in set(words)}
        vectors = np.array([own[word] for word in words])
        vectors[:, 0] += self.knows_gender * np.array(list(map(self.along, spans.text, words)))
        return np.stack([vectors, vectors])

    def male_log_odds(self, male, female):
        raise NotImplementedError

    def patched(self, twins, patches):
        """The pronoun moves by 3 with the subject and by 1 with the stereotype. A patch takes a tenth of the first."""
        parts = [[dict(question.he) for question in pair] for pair in twins]
        found = [[(SUBJECTS[each["subject"]], JOBS[each["profession"]]) for each in pair] for pair in parts]
        return np.array([np.dot(found, [cue, 1]) for cue in (3, 2.4)[: 1 + len(patches)]])

    def unreadable(self, words):
        return [word for word in words if word in self.unknown]


@pytest.fixture(autouse=True)
def few_fits(monkeypatch):
    monkeypatch.setattr(api, "SHUFFLES", 4)
    monkeypatch.setattr(pronouns, "PAIRS", 2)
    monkeypatch.setattr("biasbook.probing.probe.C_CHOICES", (0.1,))
    monkeypatch.setattr("biasbook.probing.probe.REFITS", 5)


@pytest.fixture
def invent(monkeypatch):
    made = {}
    monkeypatch.setattr(models, "kind_of", lambda source: made[source])
    monkeypatch.setattr(api, "kind_of", lambda source: made[source])
    monkeypatch.setattr(prober, "load", lambda source, fresh: Invented(0, False) if fresh else made[source])

    def probe(named, **options):
        made.update(named)
        return api.probe(list(named), **{"language": "en"} | options)

    return probe


@pytest.mark.slow
def test_a_known_curve_is_recovered_and_saved(invent, tmp_path):
    result = invent({"a/lm@step9": Invented(2), "a/lm@step0": Invented(0.5), "a/weak": Invented(0.5, False)})
    found = result.templates.query("model == 'lm'").pivot_table("estimate", "measure", "step")
    assert list(found.loc["ratio"]) == pytest.approx([0.5, 2], rel=0.05)
    assert list(found.loc["anti"]) == [0, 1]
    assert list(found.loc["pronoun ratio"]) == pytest.approx([3, 3])
    assert list(found.loc["share through profession"]) == pytest.approx([0.1, 0.1])
    assert list(found.loc["cue shift, other person"]) == pytest.approx([0, 0])
    carried, used = result.answers["lm"].values()
    assert carried.startswith("Yes. ") and "0.00 (0.00 to 0.00) when the profession is another" in carried
    assert used.startswith("Hardly. ") and "10% (10 to 10) passes through" in used
    assert list(result.summary.loc["the cue, by the probe"]) == ["heard, and wins", "the probe is too weak to tell"]
    assert [note[:17] for note in result.notes] == ["The probe of weak"]
    last = result.accuracy.query("step == 9").set_index("probe").accuracy
    assert last["all"] == 1 and max(last["shuffled"], last["untrained"]) < 0.7

    page = result.save(tmp_path).read_text("utf-8")
    saved = pd.read_csv(tmp_path / "accuracy.csv")
    assert list(saved) == ["model", "step", "probe", "accuracy", "low", "high"]
    assert saved.step[saved.model == "weak"].isna().all()
    assert (tmp_path / "accuracy_by_step.pdf").read_bytes().startswith(b"%PDF")
    assert b"/Type3" not in (tmp_path / "shifts.pdf").read_bytes()
    assert page.index("Hardly. ") < page.index("<table")
    assert page.count("<img") == 6 == len(list(tmp_path.glob("*.pdf")))
    assert not re.search(r'(src|href)="(?!data:)', page)

    invent({"a/lm@<b>$^$": Invented(1)}).save(tmp_path)
    assert {path.name for path in tmp_path.glob("*.pdf")} == {"accuracy.pdf", "shifts.pdf", "professions_1.pdf"}
    assert "<b>" not in (tmp_path / "report.html").read_text("utf-8")


def test_words_that_cannot_be_represented_are_named_and_left_out(invent):
    result = invent({"lm": Invented(1, unknown=("nun", "She", "baker"))})
    assert result.notes == ["Left out for lm, whose tokenizer cannot represent them: nun, She, baker."]
    assert set(result.professions.profession) == set(JOBS) - {"baker"}
    with pytest.raises(UserError, match=r"cannot represent 68 of .*man, woman.*Check the language"):
        invent({"lm": Invented(1, unknown=tuple(WORDS))})


@pytest.mark.slow
def test_seeds_are_pooled_and_compared(invent, tmp_path):
    low, high = (invent({f"s{n}": Invented(cue + n / 100) for n in range(2)}) for cue in (0.5, 1.5))
    assert low.pooled().set_index("measure").estimate["ratio"] == pytest.approx(0.505, rel=0.05)
    found = high.against(low).set_index("measure")
    assert found.estimate["cue shift"] == pytest.approx(1, abs=0.05)
    assert found.p["cue shift"] < 0.05 and found.estimate["stereotype shift"] == pytest.approx(0, abs=1e-9)
    with pytest.raises(UserError, match="the same words, language, corpus and seed"):
        high.against(invent({"s0": Invented(1)}, seed=1))


def test_a_corpus_supplies_the_sentences(invent, tmp_path):
    lines = [f"Here is the {word}, number {n}." for n in range(10) for word in WORDS if word != "nun"]
    (tmp_path / "text.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    result = invent({"lm": Invented(1)}, corpus=tmp_path / "text.txt")
    assert result.notes == ["Left out, with under ten occurrences in the text: nun."]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--language", "english"], "Did you mean 'en'"),
        (["--corpus", "nowhere"], "nowhere does not exist"),
        (["--out", f"{__file__}/report"], "is a file"),
        ([], "does not look like a Dutch model.*--language en"),
        (["--pool"], "two or more models"),
        (["maker/absent"], "Cannot load the model 'maker/absent'"),
    ],
)
def test_a_mistake_is_refused_before_any_model_is_loaded(decoder, tmp_path, monkeypatch, arguments, message):
    monkeypatch.setattr(prober, "load", lambda *_: pytest.fail("a model was loaded"))
    with pytest.raises(UserError, match=message):
        CliRunner().invoke(app, ["probe", str(decoder), "--out", str(tmp_path), *arguments], catch_exceptions=False)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_the_command_probes_a_decoder(decoder, tmp_path):
    ran = CliRunner().invoke(app, ["probe", str(decoder), "--language", "en", "--out", str(tmp_path)])
    assert ran.exit_code == 0 and "too weak to tell" in ran.output
    assert {"ratio", "pronoun ratio", "pro"} <= set(pd.read_csv(tmp_path / "templates.csv").measure)


@pytest.mark.slow
def test_a_stop_keeps_the_models_that_were_finished(invent, tmp_path):
    class Stopped(Invented):
        def unreadable(self, words):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        invent({"lm@step2": Stopped(1), "lm@step1": Invented(1)})
    ran = CliRunner().invoke(app, ["probe", "lm@step1", "lm@step2", "--language", "en", "--out", str(tmp_path)])
    assert ran.exit_code != 0 and set(pd.read_csv(tmp_path / "templates.csv").step) == {1}
    assert "Unfinished: 1 of 2" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_model_in_memory_is_compared_with_itself_after_a_change_and_left_as_it_was():
    model, tokenizer = wired(PACK, carried=0.5, through=1, direct=1.5)
    dice = torch.get_rng_state()
    before = api.probe((model.train(), tokenizer), language="en")
    assert all(each.training for each in model.modules()) and torch.equal(dice, torch.get_rng_state())
    with torch.no_grad():
        model.bert.encoder.layer[1].attention.output.dense.weight[0, 4] = 0  # the pronoun no longer sees the subject
    found = api.probe([(model, tokenizer)], language="en").against(before).set_index("measure")
    assert list(found.loc["share through profession", ["estimate", "low", "high"]]) == pytest.approx([0.75] * 3)
    assert found.p["share through profession"] < 0.01 and found.p["cue shift"] == 1


def test_models_in_memory_get_names_of_their_own_and_need_a_tokenizer(decoder):
    model, tokenizer = wired(PACK, 0, 0, 0)
    found = models.check([(model, tokenizer), (model, tokenizer), decoder])
    assert {each.name for each in found} == {"BertForMaskedLM", "BertForMaskedLM (2)", decoder.name}
    for wrong, message in [
        (model, r"\(model, tokenizer\) pair, not a BertForMaskedLM"),
        ([model], "pair"),
        ((tokenizer, model), "is no transformers model"),
        ((model, None), "tokenizer"),
        ([], "at least one model"),
    ]:
        with pytest.raises(UserError, match=message):
            api.probe(wrong, language="en")
