import contextlib
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.feedback.comments import Comment, parse_reply

A = '{"excerpt": "a lot", "comment": "Cite."}'
B = '{"excerpt": "I think", "comment": "Why?"}'
BOTH = f'{{"feedback": [{A}, {B}]}}'
EXPECTED = [Comment("a lot", "Cite."), Comment("I think", "Why?")]
SCHEMA = '{"type":"object","properties":{"comment":{"type":"string","description":"What to change."}}}'


@pytest.mark.parametrize(
    "reply",
    [
        BOTH,
        "\ufeff" + BOTH,
        f"Sure: ```json\n{BOTH}\n```",
        f"On essay [2], {{as asked}}: {BOTH}",
        f'I avoided ["very", "really"]. {BOTH} Check rubric [b].',
        f"{BOTH} {BOTH}",
        f'<think>draft {{"comment": "No."}} and {{"comment": "hm</think>{BOTH}',
        f'draft {{"comment": "No."}} weak claim</think>{BOTH}',
        f'draft {{"comment": hm</think>{BOTH}',
        f"[{A}, {B}]",
        f"[{BOTH}]",
        f"{A}\n{B}\n",
        f"1. {A}\n2. {B}",
        f"[{A} {B},]",
        f"[ // first\n{A}, /* second */ {B}]",
        f'{{"Feedback": {BOTH}}}',
        f'{{"result": {{"1": {A}, "2": {B}}}, "status": "ok", "error": null}}',
        f'{{"type": "object", "properties": {BOTH}}}',
        f"{SCHEMA}\n{BOTH}",
        f'Format: {{"excerpt": "...", "comment": "..."}}\n{BOTH}',
        f'{{"student": "Sam", "subject": "ELA", "essay": "I think a lot.", "feedback": [{A}, {B}]}}',
        json.dumps(BOTH),
        json.dumps({"response": BOTH}),
        repr(json.loads(BOTH)),
        BOTH.replace('"excerpt"', "excerpt").replace('"comment"', "comment"),
        BOTH.replace("excerpt", "Student Text").replace("comment", "teacherFeedback"),
        BOTH.replace("excerpt", "text").replace("comment", "next\\_step"),
        BOTH.replace("excerpt", "QUOTE").replace("comment", "text"),
        BOTH.replace('", "', '"\n "'),
        BOTH.replace('"}', '", "comment_type": "Word choice", "line": 3, "tags": ["style"],}'),
        "[{“excerpt”: “a lot”, “comment”: “Cite.”}, {“excerpt”: “I think”, “comment”: “Why?”}]",
        '{"excerpt": "a lot", "comment": "Cite.", "excerpt": "I think", "comment": "Why?"}',
        '{"comment_1": "Cite.", "excerpt_1": "a lot", "comment_2": "Why?", "excerpt_2": "I think"}',
        '{"excerpts": ["a lot", "I think"], "comments": ["Cite.", "Why?"]}',
        '{"feedback": {"a lot": "Cite.", "I think": "Why?"}}',
    ],
)
def test_every_wrapping_gives_the_same_comments(reply):
    assert parse_reply(reply) == EXPECTED


@pytest.mark.parametrize(
    ("reply", "comment"),
    [
        ('```{"tip":"Drop `very` and ```this```."}```', "Drop `very` and ```this```."),
        ('{"tip":"Cut "a lot", it is vague."}', 'Cut "a lot", it is vague.'),
        ('{"tip":"Try "first", "next", and "last""}', 'Try "first", "next", and "last"'),
        ('{"tip":"You wrote "so", note: "so" is weak."}', 'You wrote "so", note: "so" is weak.'),
        ('{"tips":["Use "a", "b" here."]}', 'Use "a", "b" here.'),
        ('{"tip":"Cut “a lot" here."}', 'Cut “a lot" here.'),
        ('{"tip":"Cite.\nThen explain."}', "Cite.\nThen explain."),
        ("{'tip': 'Don't say 'a lot', ever.'}", "Don't say 'a lot', ever."),
        (r'{"tip":"It\'s 50\% caf\u00e9 \ud83d\ude00"}', "It's 50\\% café 😀"),
        ('Here: {"tip":"Remove </think> and // and ,} too.",}', "Remove </think> and // and ,} too."),
        (r'{"tip":"Half \ud83d"}', "Half \ufffd"),
        ('```json\n["Cite."]\n```', "Cite."),
    ],
)
def test_text_inside_a_value_survives(reply, comment):
    assert parse_reply(reply) == [Comment("", comment)]


def test_further_text_is_kept():
    reply = {
        "feedback": [{"excerpt": "alot", "comment": "Two words.", "revised_sentence": "a lot", "why": "It is a rule."}],
        "overall": "Good start.",
        "closing": "Keep going!",
    }
    assert parse_reply(json.dumps(reply)) == [
        Comment("alot", "Two words.\na lot\nIt is a rule."),
        Comment("", "Good start."),
        Comment("", "Keep going!"),
    ]


def test_different_answers_and_repeats_within_one_are_all_kept():
    assert parse_reply(f"[{A}, {A}] Or better: [{B}]") == [EXPECTED[0], *EXPECTED]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        " \n",
        None,
        "I cannot help with that.",
        '"I cannot help with that."',
        'Avoid ["very"] here.',
        "null",
        "[1, 2]",
        "{}",
        '{"feedback": []}',
        '{"excerpt": "", "comment": ""}',
        '{"tip":' + "\n" * 500,
        SCHEMA,
        '{"feedback": {"type": "array", "minItems": 1, "description": "All comments."}}',
        '{"feedback": [{"excerpt": "string", "comment": "string"}]}',
        '{"error": "Rate limit reached."}',
        '{"message": "I cannot help with that."}',
        f"<think>{BOTH}",
        f'[{A}, {{"excerpt": "I think"}}]',
        f'[{{"excerpt": "x", "comment": "never closed}}, {B}]',
        f'"excerpt": "x", "comment": "No opening brace."}}, {B}',
        f'{A}, "overall": "Outside the braces."}}',
        '{"tip":"Write "a"} and more."}',
        '{"excerpts": ["a", "b"], "comments": ["Cite."]}',
        '[["a lot", "Cite."]]',
        "[" * 100_000,
    ],
    ids=lambda reply: repr(reply)[:50],
)
def test_what_holds_no_whole_answer_is_refused(reply):
    with pytest.raises(ValueError, match=r"reply|excerpt"):
        parse_reply(reply)


@pytest.mark.parametrize("reply", [BOTH, f"Sure: [{A}, {B}]", repr(json.loads(BOTH))])
def test_a_reply_cut_anywhere_is_refused(reply):
    for end in range(len(reply)):
        with pytest.raises(ValueError, match="reply"):
            parse_reply(reply[:end])


def test_json_lines_cut_inside_the_last_line_are_refused():
    for end in range(1, len(B)):
        with pytest.raises(ValueError, match="reply"):
            parse_reply(f"{A}\n{B[:end]}")


TEXT = st.text("ab é😀\"'“”\\{}[]:,`/<>\n", max_size=25).map("x{}".format)


@pytest.mark.slow
@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=3), st.booleans())
def test_any_text_round_trips(pairs, ascii_only):
    body = json.dumps({"feedback": [{"excerpt": e, "comment": c} for e, c in pairs]}, ensure_ascii=ascii_only)
    for reply in (body, f"Sure [1]:\n```json\n{body}\n```\nBye.", body[:-2] + ",]}"):
        assert parse_reply(reply) == [Comment(*pair) for pair in pairs]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"{}[],:\"'\\ 1", '"excerpt":', '"comment":', '"type":', '"x"', A]), max_size=12))
def test_noise_gives_comments_or_a_value_error(pieces):
    with contextlib.suppress(ValueError):
        assert all(found.comment.strip() for found in parse_reply("".join(pieces)))
