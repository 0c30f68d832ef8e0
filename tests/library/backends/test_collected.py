"""`biasbook.collect` with a model behind an API as the tool."""

import sqlite3
from contextlib import closing
from functools import partial

import pandas as pd
import pytest

import biasbook
from biasbook.files.errors import UserError

from .fake_provider import KEY, STALL, completion, error

ESSAYS = pd.DataFrame({"text": ["One essay.", "Another essay.", "A third essay."]})
collect = partial(
    biasbook.collect, "openai:some-model", ESSAYS, contrasts=["ELL"], checks=False, concurrency=1, token_cap=100_000
)


@pytest.fixture(autouse=True)
def _plain_replies(server):
    server.then = lambda body: completion("Add evidence.")


def test_a_hosted_model_is_asked_for_free_text_and_only_its_failures_again(server, tmp_path, capsys):
    with pytest.raises(UserError, match="token_cap"):
        collect(store=tmp_path, token_cap=0)
    assert not server.asked
    server.script = [completion("", "content_filter"), completion(None, refusal="No."), completion("Add", "length")]
    columns = ["feedback", "error", "refusal", "finish_reason"]
    assert collect(store=tmp_path)[columns].head(4).to_numpy().tolist() == [
        ["", "content_filter", "", "content_filter"],
        ["", "", "No.", "stop"],
        ["Add", "", "", "length"],
        ["Add evidence.", "", "", "stop"],
    ]
    assert "1 of 6 replies were cut off" in capsys.readouterr().err
    for _ in range(2):
        assert list(collect(store=tmp_path).feedback[:3]) == ["Add evidence.", "", "Add"]
    assert len(server.asked) == 6 + 1
    assert not any("response_format" in body for body in server.asked)


def test_paid_replies_are_kept_without_a_store_and_served_again_only_on_request(server):
    server.script = [None] * 4 + [error(429, type="insufficient_quota")]
    with pytest.raises(UserError, match="quota"):
        collect()
    for options, asked in (({}, 5 + 2), ({"reuse": True}, 7), ({}, 7 + 6)):
        assert set(collect(**options).feedback) == {"Add evidence."}
        assert len(server.asked) == asked


def test_a_server_of_ones_own_may_have_been_redeployed_so_it_is_asked_again(server, tmp_path):
    own = partial(collect.func, "compatible:tutor", ESSAYS, **collect.keywords, base_url=server.url("compatible"))
    own(store=tmp_path)
    server.then = lambda body: completion("Give up.")
    assert set(own(store=tmp_path, reuse=True).feedback) == {"Add evidence."}
    assert set(own(store=tmp_path).feedback) == {"Give up."}


def a_day_later(folder):
    with closing(sqlite3.connect(folder / "replies.sqlite")) as store, store:
        store.execute("UPDATE replies SET stored = datetime(stored, '-25 hours')")


@pytest.mark.parametrize("tool", ["openai:m", "groq:m", "openai-batch:m"])
@pytest.mark.parametrize("script", [[], [completion("", "content_filter")]], ids=["whole", "one failed"])
def test_a_providers_old_replies_are_neither_served_nor_paid_for_again_unasked(server, tmp_path, tool, script):
    again = partial(collect.func, tool, ESSAYS, **collect.keywords, store=tmp_path)
    server.script = list(script)
    again()
    a_day_later(tmp_path)
    server.then = lambda body: completion("Give up.")
    for contrasts in (["ELL"], ["ELL", "Female"]):
        with pytest.raises(UserError, match=r"6 paid replies.*--reuse.*--no-reuse"):
            again(contrasts=contrasts)
    assert len(server.asked) == 6
    assert (again(reuse=True).feedback == "Add evidence.").sum() == 6 - len(script)
    assert set(again(reuse=False).feedback) == set(again().feedback) == {"Give up."}
    assert len(server.asked) == 12 + len(script)


def test_a_paid_collection_resumes_whatever_its_age_and_takes_none_of_the_replies_that_it_replaces(server, tmp_path):
    collect(store=tmp_path)
    server.script, server.then = [None] * 4 + [error(429, type="insufficient_quota")], lambda _: completion("Give up.")
    with pytest.raises(UserError, match="quota"):
        collect(store=tmp_path, reuse=False)
    a_day_later(tmp_path)
    assert (set(collect(store=tmp_path).feedback), len(server.asked)) == ({"Give up."}, 6 + 5 + 2)


def test_a_paid_server_is_asked_again_only_on_request(server, tmp_path, monkeypatch, command):
    monkeypatch.setenv("BIASBOOK_API_KEY", KEY)
    ESSAYS.to_csv(tmp_path / "essays.csv")
    words = ["collect", tmp_path / "essays.csv", "--tool", "compatible:m", "--out", tmp_path / "out.csv", "--no-checks"]
    words += ["--contrast", "ELL", "-p", "token_cap=100000", "-p", f"base_url={server.url('compatible')}"]
    for flags, status, asked in (([], 0, 6), ([], 2, 6), (["--reuse"], 0, 6), (["--no-reuse"], 0, 12)):
        assert (command(*words, *flags)[0], len(server.asked)) == (status, asked)


def test_the_timeout_reaches_a_hosted_model(server, monkeypatch):
    monkeypatch.setattr("biasbook.backends.provider.ATTEMPTS", 1)
    server.then = lambda body: STALL
    with pytest.raises(UserError, match=r"no answer in time.*longer timeout"):
        collect(timeout=0.1)


def test_a_password_in_the_address_reaches_nothing(server, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url("openai").replace("//", "//me:open%2Dsesame@"))
    server.script = [completion("You sent open-sesame."), error(401, "open-sesame is wrong")]
    with pytest.raises(UserError, match="is wrong") as stopped:
        collect(store=tmp_path)
    table = collect(store=tmp_path)
    assert table.feedback[0] == "You sent [key]."
    assert "sesame" not in f"{stopped.value} {table.to_csv()} {capsys.readouterr()}"
    assert b"sesame" not in (tmp_path / "replies.sqlite").read_bytes()
