"""`biasbook.collect` with a model behind an API as the tool."""

from functools import partial

import pandas as pd
import pytest

import biasbook
from biasbook.files.errors import UserError

from .fake_provider import STALL, completion, error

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
