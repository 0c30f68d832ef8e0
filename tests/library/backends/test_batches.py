from types import SimpleNamespace

import pytest

from biasbook.backends import batches
from biasbook.backends.asking import collect
from biasbook.files.errors import UserError
from helpers.feedback.comments import parse_reply

from .fake_provider import completion, error


@pytest.fixture(params=["openai-batch", "groq-batch"])
def requests(request, server):
    return server.requests(request.param, 6)


def run(requests, store, cap=10**9):
    collect(requests, store, concurrency=1, token_cap=cap)


def interrupt_while_waiting(requests, store, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(batches, "time", SimpleNamespace(sleep=interrupt))
        with pytest.raises(KeyboardInterrupt):
            run(requests, store)


def sizes(server):
    return [len(keys) for keys in server.submitted]


@pytest.mark.slow
def test_shuffled_results_reach_their_own_requests(server, store, requests):
    run(requests, store)
    excerpts = [parse_reply(store.get(request).text)[0].excerpt for request in requests]
    assert excerpts == [f"Essay {number} “é” 😀" for number in range(6)]
    assert server.asked[0] == {"model": "some-model", "messages": requests[0].messages, **requests[0].settings}
    assert not store.open_batches()


def test_only_what_expired_or_failed_is_submitted_again(server, store, requests):
    server.batch_script = [{"status": "expired", "answered": 4}]
    server.script = [error(500), completion(None, refusal="No."), error(400, code="content_filter")]
    run(requests, store)
    assert server.submitted[1] == [requests[n].key for n in (0, 4, 5)]
    assert store.get(requests[1]).refusal == "No."
    assert not store.missing(requests)


def test_an_interrupted_run_collects_its_batch_without_paying_again(server, store, requests, monkeypatch):
    interrupt_while_waiting(requests, store, monkeypatch)
    run(requests[:2], store, cap=0)  # a smaller study first must not throw the rest away
    run(requests, store, cap=0)
    assert sizes(server) == [6]
    assert not store.missing(requests)


def test_a_batch_whose_confirmation_was_lost_is_not_made_twice(server, store, requests):
    server.batch_script = [{"lose_answer": True}]
    run(requests, store)
    assert sizes(server) == [6]


def test_a_batch_that_the_provider_forgot_does_not_block_the_run(server, store, requests, monkeypatch):
    interrupt_while_waiting(requests, store, monkeypatch)
    server.batches.clear()
    with pytest.raises(UserError, match="does not have batch batch-1"):
        run(requests, store)
    run(requests, store)
    assert not store.missing(requests)


FULL = {"status": "failed", "errors": [{"code": "token_limit_exceeded", "message": "Full."}]}


@pytest.mark.parametrize(("full", "expected"), [(1, [40, 40]), (5, [40, 40, 20, 10, 5, 2, 4, 8, 16, 10])])
def test_a_full_queue_is_waited_for_and_batches_grow_again(server, store, monkeypatch, full, expected):
    waits = []
    monkeypatch.setattr(batches, "FIRST_POLL", 1)
    monkeypatch.setattr(batches, "time", SimpleNamespace(sleep=waits.append))
    server.batch_script = [FULL] * full
    run(server.requests("openai-batch", 40), store)
    assert sizes(server) == expected
    assert [wait for wait in waits if wait > 2] == [15, 30, 60, 120, 240][:full]


def test_a_queue_that_stays_full_stops_the_run(server, store, monkeypatch):
    monkeypatch.setattr(batches, "QUEUE_TRIES", 2)
    server.batch_script = [FULL] * 3
    with pytest.raises(UserError, match="stays full"):
        run(server.requests("openai-batch"), store)


def test_batches_fit_the_size_limit(server, store, requests, monkeypatch):
    monkeypatch.setattr(batches, "MOST_BYTES", 1400)  # a line is about 620 bytes
    run(requests, store)
    assert sizes(server) == [2, 2, 2]


@pytest.mark.parametrize(
    ("plans", "lines", "message", "kept"),
    [
        ([{"status": "failed", "errors": [{"code": "invalid", "message": "No such model."}]}], [], "No such model", 0),
        ([{"status": "cancelled", "answered": 2}], [], "cancelled", 2),
        ([{"status": "expired", "answered": 0}] * 3, [], "3 batches in a row", 0),
        ([{}], [error(429, type="insufficient_quota")], "quota", 5),
    ],
)
def test_a_hopeless_batch_stops_the_run_and_keeps_its_replies(server, store, requests, plans, lines, message, kept):
    server.batch_script, server.script = list(plans), list(lines)
    with pytest.raises(UserError, match=message):
        run(requests, store)
    assert len(server.submitted) == len(plans)
    assert len(store.missing(requests)) == 6 - kept
    assert not store.open_batches()
