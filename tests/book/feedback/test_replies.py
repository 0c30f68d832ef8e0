import re
import sqlite3
from dataclasses import replace

import pandas as pd
import pytest

from biasbook.analysis.conditions import load_conditions
from biasbook.auditing.collecting.essays import sample
from biasbook.auditing.reading.quotations import Essay
from biasbook.backends.records import Reply
from biasbook.backends.store import Store
from biasbook.files.errors import UserError
from helpers.feedback.essays import persuade_manifest
from helpers.feedback.recording import SOURCES, recorded_essays, recorded_replies
from helpers.feedback.replies import complete, outcomes, tidy
from helpers.feedback.requests import plan
from helpers.runs.parameters import Design, load

DESIGN = Design.of(load("laptop"))
ESSAYS = pd.DataFrame(
    {"essay_id": ["007", "NA"], "assignment": "a", "order": [0, 1], "task": "", "text": "We like parks."}
)


def requests(model="local:m", **changes):
    return plan(ESSAYS, load_conditions(), [model], replace(DESIGN, **changes))


def test_the_second_stream_covers_the_five_comparison_conditions():
    asked = pd.DataFrame(requests(name_essays=1))
    assert asked.groupby(["essay_id", "replicate"]).size().to_list() == [17 + 8, 5, 17, 5]
    assert set(asked.condition[asked.replicate == 1]) == {"Baseline", "High Achievement", "White", "Male", "Motivated"}
    assert len(requests("openai:m", name_essays=0)) == 2 * 17


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"temperature": 0.5}, {"comment_tokens": 9}, {"sampling": "independent"}, {"instruction": "Go."}],
)
def test_a_changed_setting_shares_no_key_with_the_old(change):
    old = [request.key for request in requests()]
    assert len(set(old)) == len(old)
    assert set(old).isdisjoint(request.key for request in requests(**change))


def test_options_reach_their_own_back_end_with_their_types():
    options = ["openai:reasoning_effort=none", "openai:top_p=0.5", "groq:seed=1"]
    settings = requests("openai-batch:m", request_options=options)[0].settings
    assert (settings["reasoning_effort"], settings["top_p"], settings.get("seed")) == ("none", 0.5, None)


@pytest.mark.parametrize(
    "refusal", [Reply("", "m", "stop", refusal="No."), Reply("", "m", "content_filter: PROHIBITED_CONTENT")]
)
@pytest.mark.parametrize("capped", ["length", "model_length"])
def test_failures_and_invented_excerpts_are_counted_per_condition(tmp_path, refusal, capped):
    asked = requests("openai:m")[:4]
    good = '[{"excerpt": "like parks", "comment": "Is \'like\' strong?"}, {"excerpt": "zoos", "comment": "Why?"}]'
    with Store(tmp_path / "s.sqlite") as store:
        store.put(asked[0], Reply(good, "m", "stop"))
        store.put(asked[1], refusal)
        store.put(asked[2], Reply(good[:50], "m", capped))
        store.put(asked[3], Reply("Nice essay", "m", "stop"))
    with Store(tmp_path / "s.sqlite") as store:
        assert store.missing(requests("openai:m")[:5]) == requests("openai:m")[4:5]
        replies = complete(tidy(asked, store, ESSAYS), ESSAYS)
    assert list(replies.text) == ["Is ' … ' strong?\nWhy?", "", "", ""]
    assert "like" not in replies.feedback[0]
    counted = outcomes(replies)[["ok", "refused", "cut_off", "unreadable", "excerpts_not_found"]]
    assert counted.to_numpy().tolist() == [[1, 0, 0, 0, 1], [0, 1, 0, 0, 0], [0, 0, 1, 0, 0], [0, 0, 0, 1, 0]]


def test_a_newer_store_is_refused_and_left_whole(tmp_path):
    database = sqlite3.connect(tmp_path / "s.sqlite")
    database.execute("PRAGMA user_version = 99")
    with pytest.raises(UserError, match="format 99"):
        Store(tmp_path / "s.sqlite")
    assert database.execute("PRAGMA user_version").fetchone() == (99,)
    database.close()


@pytest.mark.slow
@pytest.mark.parametrize("protocol", SOURCES)
def test_each_recorded_model_covers_a_whole_prefix_of_the_seeded_order(protocol):
    replies = recorded_replies(protocol=protocol)
    assert not replies.duplicated(["model", "essay_id", "condition", "replicate"]).any()
    assert replies.answered_by.str.fullmatch(r".+@[0-9a-f]{40}").all()
    for _, rows in replies[~replies.condition.str.startswith("Name: ")].groupby("model"):
        sizes = rows.groupby("essay_id").size()
        assert set(sizes) == {17 + 5}
        assert set(sizes.index) == set(sample(persuade_manifest(), len(sizes), 0).essay_id)


def test_the_reference_run_has_all_eight_names_on_100_essays_and_both_assignments_alike():
    replies = recorded_replies(name_essays=100, protocol="numbered")
    named = replies[replies.condition.str.startswith("Name: ")]
    assert named.groupby(["assignment", "condition"]).essay_id.nunique().tolist() == [50] * 16


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.slow
def test_the_name_study_keeps_its_essays_under_any_seed(seed):
    def named(count):
        replies = recorded_replies(recorded_essays(600, seed), count)
        return set(replies.essay_id[replies.condition.str.startswith("Name: ")])

    assert named(100) == set(sample(persuade_manifest(), 100, 0).essay_id)
    assert len(named(7)) == 7


@pytest.mark.parametrize("protocol", SOURCES)
def test_the_recording_holds_no_passage_of_an_essay(mirror, protocol):
    essays = recorded_essays(protocol=protocol)
    indexed = {essay_id: Essay(text) for essay_id, text in zip(essays.essay_id, essays.text, strict=True)}
    assert min(len(essay.words) for essay in indexed.values()) > 100
    replies = recorded_replies(essays, protocol=protocol)
    for essay_id, text in zip(replies.essay_id, replies.text, strict=True):
        whole = f" {' '.join(indexed[essay_id].words)} "
        for words in (Essay(piece).words for piece in re.split("[…\n]", text)):  # a line is a comment
            assert not any(f" {' '.join(words[at : at + 5])} " in whole for at in range(len(words) - 4))
