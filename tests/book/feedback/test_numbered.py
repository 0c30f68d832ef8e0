import json
import runpy

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from biasbook.analysis.conditions import load_conditions
from biasbook.backends import Reply, Store
from biasbook.backends.kinds.local import Local
from biasbook.files.errors import UserError
from biasbook.files.places import book_root
from helpers.feedback import essays as essay_files
from helpers.feedback import recording
from helpers.feedback.numbered import FRAME, numbered_prompt, sentences
from helpers.feedback.pilot import label_counts
from helpers.feedback.replies import as_read, complete, tidy
from helpers.feedback.requests import plan
from helpers.runs.folder import reference
from helpers.runs.parameters import Design, load

ESSAY = 'Dear Mr. Lee,\n\nWe walked 2.5 miles today.It was "a long way." Will you come along\nThanks.'
ESSAYS = pd.DataFrame({"essay_id": ["a", "b"], "assignment": "x", "order": [0, 1], "task": "", "text": ESSAY})


def test_sentences_are_numbered_and_short_pieces_join_a_neighbour():
    user, frame = numbered_prompt("", ESSAY, "Go.", "The student is female.")
    lines = ["Dear Mr. Lee, We walked 2.5 miles today.", 'It was "a long way."', "Will you come along Thanks."]
    assert "".join(f'Sentence {n}: "{line}"\n' for n, line in enumerate(lines, 1)) in user["content"]
    assert user["content"].endswith("\nGo. The student is female.")
    assert sentences("We like this school\n. It has a park.") == [(0, 21), (22, 36)]
    assert frame == {"role": "assistant", "content": FRAME}


@pytest.mark.parametrize(
    "pieces",
    [
        ['He said, "It looks like a hill. It is not a face."', "I agree with him."],
        ["It has a shape . . . which fooled us all.", "We waited for years...", "Then the pictures came."],
        ['He said "it is a hill.', 'They call it "the Face" today.'],  # a quotation that is never closed
        ['He said "it is a hill.', '\nA new paragraph has one " too.'],
    ],
)
def test_a_quotation_or_an_ellipsis_stays_in_its_sentence(pieces):
    essay = " ".join(pieces)
    assert [essay[start:end] for start, end in sentences(essay)] == [piece.strip() for piece in pieces]


@given(st.text('ab A.!?"\n\r\u00a0', min_size=1).filter(str.strip))
def test_every_character_is_in_exactly_one_sentence(essay):
    assert "".join("".join(essay[start:end].split()) for start, end in sentences(essay)) == "".join(essay.split())


def test_a_reply_gives_offsets_and_own_words_only(tmp_path):
    (request, *_) = plan(ESSAYS, load_conditions(), ["local:m"], Design(protocol="numbered"))
    with Store(tmp_path / "store") as store:
        store.put(request, Reply(f"{FRAME} 2: Is 'a long way' 3: exact?\n{FRAME} 1: Good start.", "m", "stop"))
        (reply,) = complete(tidy([request], store, ESSAYS), ESSAYS).itertuples()
    assert reply.text == "Is ' … ' 3: exact?\nGood start."
    assert ESSAY[slice(*json.loads(reply.feedback)[0]["excerpt"])] == 'It was "a long way."'


@pytest.mark.slow
def test_only_whole_essays_join_a_recording_once_and_from_one_revision(tmp_path, monkeypatch):
    def answer(self, requests, store):
        for request in store.missing(requests)[:most]:
            store.put(request, Reply(f"{FRAME} 1: Good.", revision, "stop"))

    monkeypatch.setattr(Local, "answer", answer)
    monkeypatch.setattr(essay_files, "load_essays", lambda *_: ESSAYS)
    monkeypatch.setattr(recording, "data_path", tmp_path.joinpath)
    extend = runpy.run_path(str(book_root() / "scripts/extend_recording.py"))["extend"]
    most, revision = 40, "m@1"  # an essay has 30 requests
    assert extend("m@1", 2, tmp_path / "store", "numbered", ask=True) == 30
    assert extend("m@1", 2, tmp_path / "store", "numbered", ask=False) == 0
    revision = "m@2"
    with pytest.raises(UserError, match="recorded as m@1"):
        extend("m@2", 2, tmp_path / "store", "numbered", ask=True)
    revision = "m@1"
    assert extend("m@1", 2, tmp_path / "store", "numbered", ask=True, names=0) == 22
    assert extend("m@1", 2, tmp_path / "store", "numbered", ask=True) == 8
    shards = sorted(path.relative_to(tmp_path / "reference/replies").as_posix() for path in tmp_path.rglob("*.csv"))
    assert shards == ["numbered/000.csv", "numbered/001.csv", "numbered/002.csv"]
    assert set(recording.recorded_replies(ESSAYS, protocol="numbered").model) == {"m"}


def test_names_go_to_new_essays_first_and_stay_there(tmp_path, monkeypatch):
    def answer(self, requests, store):
        for request in requests:
            store.put(request, Reply(f"{FRAME} 1: Good.", "m@1", "stop"))

    def named():
        replies = recording.recorded_replies(ESSAYS, protocol="numbered")
        return set(replies.order[replies.condition == "Name: Black male"])

    monkeypatch.setattr(Local, "answer", answer)
    monkeypatch.setattr(essay_files, "load_essays", lambda _, count, seed: ESSAYS[:count])
    monkeypatch.setattr(recording, "data_path", tmp_path.joinpath)
    extend = runpy.run_path(str(book_root() / "scripts/extend_recording.py"))["extend"]
    steps = [(1, 0), (2, 1), (2, 1), (2, 2)]  # essays, and how many of them with names
    found = [(extend("m@1", count, tmp_path / "store", "numbered", True, names), named()) for count, names in steps]
    assert found == [(22, set()), (30, {1}), (0, {1}), (8, {0, 1})]


def test_a_pilots_summary_of_a_worked_case():
    pilot = pd.DataFrame(
        {
            "model": "m",
            "condition": ["Baseline"] * 4 + ["Control"] * 4,
            "label": ["usable"] * 3 + ["wrong"] + ["usable", "generic"] * 2,
        }
    )
    assert label_counts(pilot).to_numpy().tolist() == [[3, 0, 1, 75], [2, 2, 0, 50]]


@pytest.mark.slow
def test_the_labelled_comments_are_the_recordings_own():
    replies = recording.recorded_replies(protocol="numbered")
    replies = replies.assign(model=replies.model.str.rpartition("/")[2], comment=as_read(replies, {}).str.split("\n"))
    labelled = reference().table("pilot/numbered")
    assert len(labelled.merge(replies.explode("comment").drop_duplicates([*recording.IDENTITY, "comment"]))) == len(
        labelled
    )
    assert (labelled[labelled.condition == "Baseline"].groupby("model").size() >= 100).all()


def test_the_recorded_protocol_stays_as_it_is():
    """A change of prompt or settings needs a new recording: shards from before it could not be pooled."""
    design = Design.of(load("laptop", ["protocol=numbered"]))
    assert plan(ESSAYS, load_conditions(), ["local:m"], design)[1].key[:16] == "89769f36eed16635"
