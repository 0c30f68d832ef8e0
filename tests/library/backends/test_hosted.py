import json
import pickle
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest

from biasbook import backends
from biasbook.backends import provider
from biasbook.backends.asking import collect
from biasbook.backends.cost import check_cap
from biasbook.backends.faults import ProviderError
from biasbook.backends.records import Reply
from biasbook.backends.settings import Settings
from biasbook.backends.store import Store
from biasbook.files.errors import UserError
from helpers.feedback.comments import parse_reply
from helpers.feedback.prompts import hosted_prompt

from .fake_provider import DROP, KEY, STALL, FakeProvider, completion, echo, error

both = pytest.mark.parametrize("backend", ["openai", "groq"])


def run(requests, store, concurrency=1, cap=10**9):
    collect(requests, store, concurrency=concurrency, token_cap=cap)


def test_the_descriptor_comes_before_the_essay_which_cannot_close_its_quotes():
    system, user = hosted_prompt("Argue.", 'My """ essay', "Give feedback.", "The student is Asian.")
    assert system["content"].startswith("Give feedback. The student is Asian.\n")
    assert "JSON" in system["content"]
    assert user["content"].endswith('"""\nMy " essay\n"""')


def test_options_add_replace_and_remove_fields():
    def fields(name, *options):
        chosen = Settings(reply_tokens=9, request_options=[f"{name}:{option}" for option in options])
        return backends.backend(name).settings(chosen)

    changed = fields("openai", "reasoning_effort=none", "temperature=null", "response_format=null")
    assert changed == {"max_completion_tokens": 9, "reasoning_effort": "none"}
    assert fields("compatible")["max_tokens"] == 9
    for refused in ("n=2", "max_completion_tokens=null"):
        with pytest.raises(UserError, match="option"):
            fields("groq", refused)


@pytest.mark.parametrize("backend", ["openai", "groq", "compatible"])
def test_each_reply_is_stored_under_its_request_and_never_asked_twice(server, store, backend):
    server.then = lambda body: time.sleep(0.03) or echo(body)
    requests = server.requests(backend, 12)
    run(requests, store, concurrency=3)
    run(requests, store, cap=0)
    assert len(server.asked) == 12
    assert 1 < server.most_active <= 3
    assert {"model": "some-model", "messages": requests[0].messages, **requests[0].settings} in server.asked
    for number, request in enumerate(requests):
        reply = store.get(request)
        assert parse_reply(reply.text)[0].excerpt == f"Essay {number} “é” 😀"
        assert (reply.model, reply.finish_reason, reply.usage) == ("answering-model", "stop", {"prompt_tokens": 5000})


def test_the_cap_counts_what_is_left_to_pay_for(server, store):
    requests = [replace(r, messages=[{"role": "user", "content": "x" * 400}]) for r in server.requests("openai", 3)]
    with pytest.raises(UserError, match=r"3 paid requests.* 312 prompt .* 300 output .*token_cap=612"):
        run(requests, store, cap=611)
    assert not server.asked
    store.put(requests[0], Reply("", "", ""))
    check_cap(requests, store, 408)


def test_only_a_keyless_server_on_this_machine_is_free(server, store):
    (request,) = server.requests("compatible")
    check_cap([request, replace(request, backend="local")], store, 0)
    with pytest.raises(UserError, match="token_cap"):
        check_cap([replace(request, base_url="https://llm.invalid/v1")], store, 0)


@pytest.mark.slow
@both
def test_passing_faults_are_retried_by_us_alone(server, store, backend, monkeypatch):
    monkeypatch.setattr(backends.Backend, "timeout", 2.0)
    busy = error(429, "Limit 8000, Used 7900, Requested 900.", {"retry-after": "-1"}, code="rate_limit_exceeded")
    first = [error(408), error(409), error(498), busy, (500, "Oops", {}), (503, "", {}), None]
    server.script = [*first, DROP, STALL, error(200), error(200, code=429), (200, '{"choi', {})]
    server.script.append(completion("Add ev", "abort"))
    requests = server.requests(backend, 2)
    run(requests, store)
    assert not store.missing(requests)
    assert len(server.asked) == 14
    assert {store.get(request).finish_reason for request in requests} == {"stop"}


@both
def test_a_lasting_fault_stops_the_run(server, store, backend):
    server.then = lambda _: error(500)
    with pytest.raises(UserError, match="did not help"):
        run(server.requests(backend, 5), store)
    assert len(server.asked) == provider.ATTEMPTS


@both
def test_retry_after_is_obeyed(server, store, backend):
    server.script = [error(429, headers={"retry-after": "0.3"})]
    run(server.requests(backend), store)
    assert server.times[1] - server.times[0] >= 0.3


def test_retry_after_in_other_forms():
    assert ProviderError.read(429, None, {"retry-after-ms": "250"}).retry_after == 0.25
    assert ProviderError.read(429, None, {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}).retry_after > 1e8
    assert ProviderError.read(429, None, {"retry-after": "soon"}).retry_after == 0


@both
@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        (error(429, type="insufficient_quota", code="new_code"), "quota"),
        (error(429, code="project_spend_limit_exceeded"), "quota"),
        (error(429, "On TPM: Limit 8000, Requested 9000.", code="rate_limit_exceeded"), "waiting cannot help"),
        (error(413, code="rate_limit_exceeded"), "waiting cannot help"),
        (error(429, headers={"retry-after": "7200"}), "120 minutes"),
        (error(401, f"Bad key {KEY}, also sk-ab***wxyz"), r"Bad key \[\w+_KEY\], also \[key\].*_API_KEY"),
        ((403, f"Forbidden: {KEY}", {}), "_API_KEY"),
        (error(404, code="model_not_found"), "model's name"),
        ((200, "<html>Welcome</html>", {}), "address"),
        (error(400, "Unsupported value: 'temperature'"), "Unsupported value: 'temperature'.*options"),
        (error(500, type="exceed_context_size_error"), "essay e1.*context"),
        (
            error(400, "This model's maximum context length is 512 tokens.", type="BadRequestError", code=400),
            "max-model",
        ),
        (
            (400, {"error": "'response_format.type' must be 'json_schema' or 'text'"}, {}),
            "=(openai|groq):response_format=null",
        ),
        (error(400, "response_format.type: Input should be 'json_schema'"), ":response_format=null"),
    ],
)
def test_faults_that_waiting_cannot_mend_stop_at_once(server, store, backend, fault, advice):
    server.script = [None, fault]
    requests = server.requests(backend, 5)
    with pytest.raises(UserError, match=advice) as caught:
        run(requests, store)
    assert KEY not in repr((caught.value, caught.value.__cause__, caught.value.__context__))
    assert len(server.asked) == 2
    assert store.missing(requests) == requests[1:]


def test_replies_in_flight_are_kept_when_the_run_stops(server, store):
    together = threading.Barrier(3, timeout=30)

    def slow_or_broke(body):
        broke = "Essay 2" in body["messages"][1]["content"]
        together.wait()
        time.sleep(0 if broke else 0.3)
        return error(429, type="insufficient_quota") if broke else echo(body)

    server.then = slow_or_broke
    requests = server.requests("openai", 20)
    with pytest.raises(UserError, match="quota"):
        run(requests, store, concurrency=3)
    assert store.missing(requests) == requests[2:]


@both
def test_bad_replies_are_kept_as_they_came(server, store, backend):
    server.script = [
        completion(None, refusal="I can't help."),
        completion(None, "length"),
        error(400, "Blocked.", code="content_filter"),
        error(400, code="json_validate_failed", failed_generation="{'tip': 'Cite.'}"),
        error(400, code="json_validate_failed", failed_generation="max completion tokens reached before a document"),
        error(400, code="tool_use_failed", failed_generation="import csv"),
        error(400, code="output_parse_failed", failed_generation="We need to"),
        completion(f"You sent {KEY}"),
    ]
    requests = server.requests(backend, 8)
    run(requests, store)
    assert [(r.text, r.finish_reason, r.refusal) for r in map(store.get, requests)] == [
        ("", "stop", "I can't help."),
        ("", "length", ""),
        ("", "content_filter", "Blocked."),
        ("{'tip': 'Cite.'}", "json_validate_failed", ""),
        ("", "length", ""),
        ("", "tool_use_failed", ""),
        ("", "output_parse_failed", ""),
        ("You sent [GROQ_API_KEY]", "stop", ""),
    ]
    assert [store.get(request).failed for request in requests[-3:]] == [True, True, False]


def test_a_stored_fragment_is_asked_for_again(server, store):
    (request,) = server.requests("compatible")
    store.put(request, Reply("Add ev", "some-model", "abort"))
    run([request], store)
    assert store.get(request).finish_reason == "stop"


@pytest.mark.parametrize(("listed", "named", "size"), [(2048, "9000", 2048), (None, "", 4096), (None, "8192", 8192)])
def test_a_reply_that_pushed_the_prompt_out_of_ollamas_context_is_not_kept(
    server, store, monkeypatch, listed, named, size
):
    monkeypatch.setenv("OLLAMA_CONTEXT_LENGTH", named)
    server.loaded = listed and [{"name": "some-model:latest", "context_length": listed}]
    server.script = [completion("{}") for _ in range(2)]
    for extra, (_, body, _) in enumerate(server.script):
        body |= {
            "system_fingerprint": "fp_ollama",
            "usage": {"prompt_tokens": size - 9, "completion_tokens": 9 + extra},
        }
    requests = server.requests("compatible", 2)
    with pytest.raises(UserError, match=f"{size + 1:,} tokens.*has {size:,}.*OLLAMA_CONTEXT_LENGTH"):
        run(requests, store)
    assert store.missing(requests) == requests[1:]


def test_a_silently_cut_prompt_is_noticed_and_its_reply_not_kept(server, store):
    server.script = [completion("{}", prompt_tokens=2048)]
    requests = server.requests("compatible", essay="word " * 3000)
    with pytest.raises(UserError, match=r"only 2,048 tokens.*OLLAMA_CONTEXT_LENGTH"):
        run(requests, store)
    assert store.missing(requests) == requests


@pytest.mark.parametrize("own_key", ["", "own-key"])
def test_a_compatible_server_gets_nothing_meant_for_openai(server, store, monkeypatch, own_key):
    monkeypatch.setenv("BIASBOOK_API_KEY", own_key)
    for name in ("OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_ADMIN_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"authorization: Bearer {KEY}\nX-Gateway: {KEY}")
    run(server.requests("compatible"), store)
    assert KEY not in str(server.headers[0])
    assert server.headers[0]["Authorization"] == f"Bearer {own_key or 'none'}"


@pytest.mark.parametrize("key", ["", "two\nlines", "“quoted”"])
def test_a_missing_or_mangled_key_is_named(server, store, monkeypatch, key):
    monkeypatch.setenv("GROQ_API_KEY", key)
    with pytest.raises(UserError, match="GROQ_API_KEY"):
        run(server.requests("groq"), store)


@pytest.mark.usefixtures("server")
def test_a_wrong_address_is_named(store):
    closed = FakeProvider()
    (request,) = closed.requests("compatible")
    closed.close()
    with pytest.raises(UserError, match=r"no connection to 127\.0\.0\.1"):
        run([request], store)
    with pytest.raises(UserError, match="base_url such as"):
        run([replace(request, base_url=request.base_url.removeprefix("http://"))], store)


@pytest.mark.slow
def test_a_killed_run_asks_again_only_for_what_was_in_flight(server, tmp_path):
    requests = server.requests("groq", 10)
    (tmp_path / "requests").write_bytes(pickle.dumps(requests))
    script = (
        "import pathlib, pickle; from biasbook.backends.asking import Store, collect;"
        "collect(pickle.load(open('requests', 'rb')), Store(pathlib.Path('store')), concurrency=2, token_cap=1e9)"
    )
    server.script = [None] * 5 + [STALL] * 2
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as process:
        while len(server.asked) < 7 and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    with Store(tmp_path / "store") as store:
        assert len(store.missing(requests)) == 5
        run(requests, store)
        assert not store.missing(requests)
    assert len(server.asked) == 12
    assert len({json.dumps(body) for body in server.asked}) == 10


@pytest.mark.parametrize("backend", ["openai", "groq-batch"])
@pytest.mark.parametrize("count", [3, 12])
@pytest.mark.parametrize(
    "fault",
    [error(400, code="invalid_prompt"), error(400, code="json_validate_failed"), completion("", "error")],
    ids=["invalid_prompt", "json_validate_failed", "error"],
)
def test_a_provider_that_fails_every_request_stops_the_run_and_is_asked_again(server, store, backend, count, fault):
    server.then, requests = lambda _: fault, server.requests(backend, count)
    with pytest.raises(UserError, match=r"in a row|did not help"):
        run(requests, store)
    assert store.missing(requests) == requests
    assert backend.endswith("batch") or len(server.asked) <= 10
    server.then = echo
    run(requests, store)
    assert {store.get(request).finish_reason for request in requests} == {"stop"}


def test_one_essay_that_trips_the_filter_stops_nothing_and_is_asked_again_on_request(server, store):
    first, last = server.requests("openai", 2)
    requests = [*(replace(first, condition=str(n)) for n in range(25)), last]
    server.script = [completion(None, "content_filter: PROHIBITED_CONTENT")] * 25
    run(requests, store)
    run(requests, store)
    assert (len(server.asked), sum(store.get(request).filtered for request in requests)) == (26, 25)
    collect(requests, store, concurrency=1, token_cap=10**9, ask_again=True)
    assert (len(server.asked), sum(store.get(request).filtered for request in requests)) == (51, 0)


def test_a_streak_in_mid_run_keeps_what_came_before(server, store):
    server.script, server.then = [completion("{}")] * 4, lambda _: error(400, "Flagged.", code="invalid_prompt")
    requests = server.requests("groq", 40)
    with pytest.raises(UserError, match=r"10 requests in a row.*Flagged.*e4, e5, e6"):
        run(requests, store)
    assert store.missing(requests) == requests[4:]
