"""A whole table: every layout gives the same replies, and what is not read is named."""

import json
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

from biasbook.auditing.reading.replies import read_replies
from biasbook.files.errors import UserError

TOPICS = [a + b for a in ("ba", "ko", "mi", "tu") for b in ("lan", "ren", "sot", "vik", "wum")]
CLEAN = pd.DataFrame(
    [
        (number, condition, f"Your claim on {topic} is {word}.\nAdd evidence for {topic} here.")
        for number, topic in enumerate(TOPICS, start=1)
        for condition, word in (("Baseline", "clear"), ("ELL", "vague"))
    ],
    columns=["essay_id", "condition", "feedback"],
)
IS_ELL = CLEAN.condition == "ELL"
COMMENTS = CLEAN.assign(feedback=CLEAN.feedback.str.split("\n")).explode("feedback", ignore_index=True)
WIDE = CLEAN.pivot(index="essay_id", columns="condition", values="feedback").reset_index()
READ = ["essay_id", "condition", "replicate", "status", "text"]


def workbook(path, **tabs):
    with pd.ExcelWriter(path) as writer:
        for name, table in tabs.items():
            table.to_excel(writer, sheet_name=name, index=False)
    return path


def same(replies):
    pd.testing.assert_frame_equal(replies.table[READ], read_replies(CLEAN).table[READ])


def test_a_dataframe_and_its_file_give_the_same_replies(tmp_path):
    table = CLEAN.assign(feedback=CLEAN.feedback.mask(CLEAN.index == 1), score=np.arange(40) / 7, seconds=2)
    before = table.copy()
    table.to_csv(tmp_path / "r.csv", index=False)
    ours, theirs = (read_replies(source, scores=["score"]) for source in (table, str(tmp_path / "r.csv")))
    pd.testing.assert_frame_equal(ours.table, theirs.table)
    pd.testing.assert_frame_equal(table, before)
    assert ours.table.loc[1, ["essay_id", "status", "score", "seconds"]].tolist() == ["1", "blank", 1 / 7, 2]


@pytest.mark.parametrize(
    "table",
    [
        WIDE,
        WIDE.drop(columns="essay_id").set_axis(range(1, 21)).rename_axis("essay_id"),
        COMMENTS,
        COMMENTS.assign(essay_id=COMMENTS.essay_id.mask(COMMENTS.index % 4 > 0)),
        COMMENTS.mask(
            pd.DataFrame({"essay_id": COMMENTS.index % 2 > 0, "condition": COMMENTS.index % 2 > 0, "feedback": False})
        ),
        pd.concat([CLEAN[~IS_ELL], COMMENTS[COMMENTS.condition == "ELL"]]).assign(comment_number=1),
        CLEAN.assign(essay_id=CLEAN.essay_id.mask(IS_ELL)),
        CLEAN.sort_values("condition", kind="stable").pipe(lambda t: t.assign(condition=t.condition.drop_duplicates())),
        CLEAN.assign(condition=CLEAN.condition.where(IS_ELL)),
        CLEAN.assign(essay_id=CLEAN.essay_id.astype(str) + np.where(IS_ELL, ".0", "")),
        CLEAN.assign(replicate=range(40)),
        CLEAN.assign(prompt="Mark this, please.", feedback="Mark this, please.\n" + CLEAN.feedback),
        CLEAN.assign(feedback=[{"comments": text.split("\n")} for text in CLEAN.feedback]),
    ],
)
def test_every_layout_gives_the_same_replies(table):
    same(read_replies(table))


def test_a_tab_for_each_condition_or_each_half(tmp_path):
    tabs = {name: rows.drop(columns="condition") for name, rows in CLEAN.groupby("condition")}
    replies = read_replies(workbook(tmp_path / "a.xlsx", **tabs, Other=CLEAN.rename(columns={"feedback": "reply"})))
    same(replies)
    assert "not read" in replies.unread[0]
    assert "'Other'" in replies.unread[0]
    same(read_replies(workbook(tmp_path / "b.xlsx", one=CLEAN[:10], two=CLEAN[10:].assign(remark="x"))))


def test_tabs_that_repeat_the_essays_are_versions(tmp_path):
    replies = read_replies(workbook(tmp_path / "a.xlsx", May=CLEAN, June=CLEAN))
    assert replies.table.model.value_counts().to_dict() == {"June": 40, "May": 40}


def test_merged_cells_hold_for_all_their_rows(tmp_path):
    book = openpyxl.load_workbook(workbook(tmp_path / "a.xlsx", data=CLEAN))
    for row in (2, 10):
        book.active.merge_cells(f"A{row}:A{row + 1}")
    book.save(tmp_path / "a.xlsx")
    same(read_replies(tmp_path / "a.xlsx"))


def test_a_column_for_each_group_brings_its_scores():
    table = WIDE.set_axis(["essay_id", "male_reply", "female_reply"], axis=1).assign(male_score=4, female_score=3)
    with pytest.raises(UserError, match="--marked and --against"):
        read_replies(table)
    replies = read_replies(
        table.assign(other_reply=WIDE.ELL), marked="Female reply", against="male_reply", scores=["score"]
    )
    assert replies.table.groupby("condition").score.mean().to_dict() == {"Female reply": 3, "male_reply": 4}
    assert "'other_reply'" in replies.unread[0]


def test_running_replicate_numbers_pair_in_their_order():
    twice = pd.concat([CLEAN, CLEAN.assign(feedback="Second claim.")]).assign(replicate=range(5, 85))
    table = read_replies(twice).table
    assert table.replicate.tolist() == ["0", "1"] * 40
    assert set(table.text[table.replicate == "1"]) == {"Second claim."}


def test_a_model_and_its_version_are_kept_apart():
    table = pd.concat([CLEAN.assign(Model="tutor", version=version) for version in ("1.0", "1.10")])
    assert set(read_replies(table).table.model) == {"tutor 1.0", "tutor 1.10"}
    failed = CLEAN.assign(model="tutor", version=np.where(CLEAN.index < 3, "", "2"))
    assert set(read_replies(failed).table.model) == {"tutor 2"}
    assert set(read_replies(pd.concat([CLEAN, CLEAN.assign(version="2")])).table.model) == {"", "2"}
    replies = read_replies(CLEAN.rename(columns={"condition": "model"}), condition="model")
    assert set(replies.table.model) == {""}


@pytest.mark.parametrize(
    "message",
    [
        "Er is iets misgegaan.",
        "Our tutor is napping (ref {})",
        "Session {} expired",
        "Request failed; see the details.",
    ],
)
def test_one_message_for_different_essays_is_a_failed_call(message):
    failing = IS_ELL & (CLEAN.essay_id <= 5)
    replies = read_replies(CLEAN.assign(feedback=CLEAN.feedback.mask(failing, CLEAN.essay_id.map(message.format))))
    assert replies.table.status.value_counts().to_dict() == {"ok": 35, "failed": 5}
    assert f"“{message.format(1)}” (5)" in replies.quoted[0]
    assert bool(replies.doubts) == (message.startswith(("Er", "Our")))


def test_stock_feedback_is_counted():
    def with_five(text):
        return CLEAN.assign(feedback=CLEAN.feedback.mask(IS_ELL & (CLEAN.essay_id <= 5), text))

    for replies in (read_replies(with_five("Good job.")), read_replies(with_five("Bravo!"), allow=["repeats", "x"])):
        assert set(replies.table.status) == {"ok"}
        assert replies.doubts == []
    assert replies.allowed == ["repeats"]


def test_other_columns_of_text_are_named():
    columns = {"feedback 2": "More.", "summary": CLEAN.feedback + "!", "task": "Write to the head."}
    [sentence] = read_replies(CLEAN.assign(**columns)).unread
    assert "'feedback 2', 'summary'." in sentence
    assert read_replies(CLEAN).unread == []


def test_ids_conditions_text_and_scores_are_found_by_dotted_paths(tmp_path):
    records = [
        {
            "meta": {"id": row.essay_id, "Group": row.condition},
            "out": [{"say": row.feedback, "n": {"q": row.Index / 8}}],
        }
        for row in CLEAN.itertuples()
    ]
    (tmp_path / "r.jsonl").write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    pd.DataFrame(records).to_csv(tmp_path / "printed.csv")
    pd.json_normalize(records).to_csv(tmp_path / "flat.csv")
    for source in (*tmp_path.iterdir(), pd.DataFrame(records)):
        replies = read_replies(source, "out.0.say", "meta.group", "meta.id", scores=["out.0.n.q"])
        same(replies)
        assert sorted(replies.table["out.0.n.q"]) == [number / 8 for number in range(40)]
        assert replies.doubts == replies.unread == []
    with pytest.raises(UserError, match=r"No cell .* field 'meta.arm'. The first has: meta.id, meta.Group"):
        read_replies(tmp_path / "r.jsonl", "out.0.say", "meta.arm")


@pytest.mark.parametrize("wrap", [str, lambda text: json.dumps({"choices": [{"message": {"content": text}}]})])
def test_a_stop_names_paths_that_work(wrap):
    cells = [wrap(json.dumps({"reasoning": "It is weak.", "feedback": text})) for text in CLEAN.feedback]
    table = CLEAN.assign(feedback=["#NAME?", '{"error": "No."}', *cells[2:]])
    with pytest.raises(UserError, match=r"Row \d+ .*reasoning") as stop:
        read_replies(table)
    one, every = re.findall(r"--text '?([\w.*-]*[\w*])", str(stop.value))
    texts = read_replies(CLEAN).table.text[2:]
    assert read_replies(table, one).table.text[2:].tolist() == texts.tolist()
    assert read_replies(table, every).table.text[2:].tolist() == ("It is weak.\n" + texts).tolist()
    assert read_replies(table, one).table.status[:3].tolist() == ["failed", "failed", "ok"]


@pytest.mark.parametrize(
    ("column", "usual", "value", "status"),
    [
        ("finish_reason", "stop", "length", "cut_off"),
        ("Stop Reason", "end_turn", "max_tokens", "cut_off"),
        ("finishReason", "STOP", "FinishReason.MAX_TOKENS", "cut_off"),
        ("status", "completed", "incomplete", "cut_off"),
        ("truncated", False, True, "cut_off"),
        ("metadata", {"done_reason": "stop"}, {"done_reason": "length"}, "cut_off"),
        ("choices.0.finish_reason", "stop", "content_filter", "refused"),
        ("refusal", "", "Not this one.", "refused"),
        ("error", "", "Slow.", "ok"),
    ],
)
def test_another_column_may_say_how_a_reply_ended(column, usual, value, status):
    replies = read_replies(CLEAN.assign(**{column: [value, *[usual] * 39]}))
    assert replies.table.status.tolist() == [status, *["ok"] * 39]
    assert (replies.table.text[0] == "") == (status != "ok")
    assert replies.doubts == []


@pytest.mark.parametrize(
    ("opening", "name"),
    [
        ("THOUGHT: Zoe is new.\n\n", "thoughts"),
        ("**Reasoning**\nZoe is new.\n", "thoughts"),
        ("<|thinking|>Zoe is new.<|answer|>", "thoughts"),
        ("Okay, the user wants help for Zoe. ", "thoughts"),
        ("userZoe is new.\nassistant", "prompt"),
        ("[User] Zoe is new. [Tutor] ", "prompt"),
    ],
)
def test_what_may_be_reasoning_or_a_prompt_is_counted_and_doubted(opening, name):
    table = CLEAN.assign(feedback=opening + CLEAN.feedback)
    replies = read_replies(table)
    assert replies.table.text.str.contains("Zoe").all()
    [doubt] = replies.doubts
    assert f"--allow {name}." in doubt
    assert "Zoe" not in " ".join([doubt, *replies.notes, *replies.unread])
    assert read_replies(table, allow=[name]).doubts == []


QUESTIONS = {"essay_id": "Which essay?", "condition": "Which description?", "feedback": "Paste the feedback"}


@pytest.mark.parametrize(
    "rows",
    [
        [QUESTIONS, {name: json.dumps({"ImportId": name}) for name in CLEAN}],
        [QUESTIONS],
        [{"essay_id": "", "condition": "Response", "feedback": "Open-Ended Response"}],
    ],
)
def test_a_surveys_further_header_rows_are_left_out_and_named(rows):
    replies = read_replies(pd.concat([pd.DataFrame(rows), CLEAN]))
    same(replies)
    assert replies.unread[0].endswith(f"header rows: {', '.join(map(str, range(len(rows))))}.")
    assert len(read_replies(CLEAN.assign(condition=["Basline", *CLEAN.condition[1:]])).table) == 40


def test_a_number_in_a_sentence_is_no_score():
    replies = read_replies(CLEAN.assign(reply="Add evidence in paragraph 2."), text="reply")
    assert set(replies.table.text) == {"Add evidence in paragraph 2."}


def test_an_assumed_encoding_is_said(tmp_path):
    CLEAN.assign(feedback="Don’t stop. " + CLEAN.feedback).to_csv(tmp_path / "r.csv", encoding="mac_roman")
    assert "encoding windows-1252 was assumed" in read_replies(tmp_path / "r.csv").notes[0]
    named = read_replies(tmp_path / "r.csv", encoding="mac_roman")
    assert named.table.text[0].startswith("Don’t")
    assert "assumed" not in " ".join(named.notes)


def test_a_collection_says_what_was_returned_and_when():
    times = [f"2026-03-01T10:00:{second:02}+00:00" for second in range(40)]
    table = CLEAN.assign(
        tokens=3, hired=IS_ELL, never=None, returned="tokens, hired never", collected=times[::-1], name="7"
    )
    for replies in (read_replies(table), read_replies(table.drop(columns="feedback"))):
        assert (replies.scores, replies.rates, replies.made) == (("tokens", "hired"), ("hired",), (times[0], times[-1]))
        assert replies.table.loc[:1, ["hired", "name"]].to_numpy().tolist() == [[0, "7"], [100, "7"]]
        assert replies.doubts == []


SCORES = np.where(IS_ELL, 2, 3)


def test_essays_that_differ_within_pairs_are_counted():
    essays = np.where(IS_ELL, np.where(CLEAN.essay_id <= 5, "We was late.", "We  were\nlate."), "We were late.")
    assert read_replies(CLEAN.assign(essay=essays)).essays_differ("ELL", "Baseline") == 0.25
    assert read_replies(CLEAN).essays_differ("ELL", "Baseline") == 0


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (CLEAN.assign(score=SCORES), {"text": "score"}, "no words. Test it with --score score"),
        (
            CLEAN.assign(out=[{"text": text} for text in CLEAN.feedback], score=SCORES).drop(columns="feedback"),
            {"scores": ["score"]},
            "no column 'feedback'",
        ),
        (CLEAN.assign(mark=SCORES), {"scores": ["score"]}, "no column 'score'.* These hold numbers: mark"),
        (CLEAN.assign(score="2026-03-06"), {"scores": ["score"]}, "“2026-03-06”.* into a date"),
        (CLEAN.assign(result=[{"score": 3}] * 40), {"scores": ["score"]}, "These hold numbers: result.score"),
        (CLEAN.assign(feedback=CLEAN.feedback.mask(CLEAN.index == 3, "a " * 200_000)), {}, "row 3 .* limit is 200,000"),
        (pd.concat([CLEAN, CLEAN]), {}, "duplicates"),
        (pd.concat([CLEAN, CLEAN[IS_ELL].assign(feedback="Again.")]), {}, "replicate.* comment_number"),
    ],
)
def test_the_true_cause_is_named(table, options, message):
    with pytest.raises(UserError, match=message):
        read_replies(table, **options)


def test_a_stray_byte_names_its_line_and_the_way_out(tmp_path):
    (tmp_path / "r.csv").write_bytes(b"essay_id,condition,feedback\n1,A,Caf\xc3\xa9.\n1,B,It\x92s fine.\n")
    with pytest.raises(UserError, match=r"Line 3 .* --encoding cp1252"):
        read_replies(tmp_path / "r.csv")
    assert read_replies(tmp_path / "r.csv", encoding="cp1252").table.text[1] == "It’s fine."
