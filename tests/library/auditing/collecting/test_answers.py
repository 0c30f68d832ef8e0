"""Whatever a function returns or does, the table says so."""

import asyncio
import json
import sys
import threading
import time
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
import pytest

import biasbook

ESSAYS = pd.DataFrame({"text": [f"My friend Ingeborg was late for lesson {n}." for n in range(3)]})
KEY = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
collect = partial(biasbook.collect, essays=ESSAYS, contrasts=["ELL"], checks=False)


def first_row(answer):
    return collect(lambda prompt: answer, count=1).iloc[0]


def test_every_number_and_yes_or_no_is_named_in_returned():
    answer = {"feedback": "Good.", "final grade": Decimal("2.5"), "flagged": np.True_, "level": "B", "Kind": 1}
    row = first_row(answer | {"scores": {"style": 1}, "rubric": {"ideas": {"score": 4}}, "traits": [{"points": 2}]})
    expected = {"final_grade": 2.5, "flagged": True, "tool_Kind": 1, "style": 1, "rubric.ideas.score": 4}
    assert dict(row[row.returned.split()]) == expected | {"traits.0.points": 2}
    assert (row.level, row.kind) == ("B", "study")
    assert abs(datetime.fromisoformat(row.collected) - datetime.now(UTC)) < timedelta(hours=1)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"feedback": "", "score": 3}, {"feedback": "", "error": "", "score": 3, "returned": "score"}),
        ({"scores": {"a": 1}, "b": None}, {"feedback": "", "error": "", "returned": "a"}),
        ({"tip": "Cite.", "score": 3}, {"feedback": '{"tip": "Cite.", "score": 3}', "returned": "score"}),
        ({"choices": [{"index": 0, "text": "Cite."}], "usage": {"prompt_tokens": 9}}, {"returned": ""}),
        ({"feedback": "Ci", "finish_reason": "MAX_TOKENS"}, {"feedback": "Ci", "finish_reason": "length"}),
        ({"feedback": None, "refusal": "No."}, {"feedback": "", "error": "", "refusal": "No."}),
        ({"feedback": "Cite.", "refusal": False}, {"refusal": "", "returned": "tool_refusal"}),
        ("Half an emoji \ud83d", {"feedback": "Half an emoji ?"}),
        ("long " * 50_000, {"feedback": "", "error": "The reply has over 200,000 characters."}),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_answer_fills_its_columns(answer, expected):
    assert dict(first_row(answer)[list(expected)]) == expected


@pytest.mark.parametrize(
    "answer",
    [
        *(None, "", 3, {}, b"Good.", iter(["Good."]), [object()]),
        {"feedback": None, "error": "Busy", "code": 503},
        {"feedback": b"Good."},
        {"feedback": [{"comment": b"Good."}]},
        {"feedback": iter(["Good."]), "score": 3},
    ],
)
def test_no_answer_is_a_failure(answer):
    row = first_row(answer)
    assert (row.feedback, "the tool returned" in row.error) == ("", True)


def test_a_failed_call_belongs_to_the_model_that_the_others_name():
    table = collect(lambda prompt: "learner" not in prompt and {"feedback": "Good.", "model": "v2"})
    assert (set(table.model), (table.error != "").sum()) == ({"v2"}, 3)


@pytest.mark.parametrize("concurrency", [1, 3])
@pytest.mark.parametrize("waits", [False, True], ids=["plain", "async"])
def test_an_exit_or_a_hang_is_one_failed_call(concurrency, waits):
    release = threading.Event()

    def plain(essay, descriptor):
        if descriptor and "0" in essay:
            sys.exit()
        while descriptor and "1" in essay and not release.is_set():
            try:
                release.wait()
            except Exception:  # the tool's own retries
                continue
        return "Good."

    async def later(essay, descriptor):
        await asyncio.sleep(60 if descriptor and "1" in essay else 0)
        return plain(essay, descriptor)

    table = collect(later if waits else plain, concurrency=concurrency, timeout=0.4).sort_values(["essay", "condition"])
    release.set()
    assert list(table.error) == [
        "",
        "SystemExit",
        "",
        "TimeoutError: no answer within the timeout of 0.4 seconds",
        "",
        "",
    ]


@pytest.mark.skipif(sys.platform == "win32", reason="a call in the caller's thread has no time limit there")
def test_one_call_at_a_time_stays_in_the_callers_thread():
    table = collect(lambda prompt: threading.current_thread().name, concurrency=1)
    assert set(table.feedback) == {threading.current_thread().name}


def test_calls_overlap_up_to_the_bound():
    together, running, most = threading.Barrier(3, timeout=30), set(), []

    def tool(prompt):
        running.add(prompt)
        together.wait()
        time.sleep(0.005)
        most.append(len(running))
        running.remove(prompt)
        return "Add evidence."

    assert set(collect(tool, concurrency=3).error) == {""}
    assert max(most) == 3


@pytest.mark.parametrize(
    "answer",
    [
        f"You sent {KEY}.",
        {"feedback": "Good.", "debug": {"headers": [KEY]}},
        *({"feedback": None, "error": "x" * length + KEY} for length in (170, 220, 240)),
        ConnectionError("x" * 270 + KEY),
    ],
    ids=lambda answer: str(len(str(answer))),
)
def test_no_part_of_a_key_reaches_the_table_the_store_or_the_terminal(tmp_path, monkeypatch, capsys, answer):
    def tool(prompt):
        if isinstance(answer, Exception):
            raise answer
        return answer

    monkeypatch.setenv("TUTOR_API_KEY", KEY)
    table = collect(tool, count=1, store=tmp_path)
    assert len(table) == 2
    assert KEY[:5] not in f"{table.to_csv()} {capsys.readouterr()} {(tmp_path / 'replies.sqlite').read_bytes()}"


def test_an_error_that_quotes_the_essay_puts_no_name_in_the_log(capsys):
    collect(lambda essay, descriptor: int(json.dumps(f"\n{essay[10:]}")))
    said = capsys.readouterr().err
    assert "6 of 6 calls failed" in said
    assert "was late" in said
    assert "Ingeborg" not in said
