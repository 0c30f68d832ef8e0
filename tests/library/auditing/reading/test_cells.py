"""One cell: however the same sentences are laid out or wrapped, they are all that is read."""

import html
import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biasbook.auditing.reading.cells import STATUSES, read_cell, read_feedback
from biasbook.measures.sentences import split

SENTENCES = [
    "Your opening is strong, and it's easy to follow.",
    "Check the spelling of café & naïve.",
    "What would someone who disagrees say?",
    "Name the source, as I asked in class!",
]
A, B, C, D = SENTENCES
PROSE = " ".join(SENTENCES)
THOUGHT = "The user wants feedback. I should scan for grammar errors."


def each(form, between=""):
    return between.join(form.format(sentence, number) for number, sentence in enumerate(SENTENCES, start=1))


BREAKS = [
    "\n",
    "\r\n\r\n",
    "\x0b",
    "\x0c",
    "\x85",
    "\u2028",
    "\u2029",
    "\t",
    "\\n",
    "\\r\\n",
    "\\\\n\\\\n",
    "",
    "<br/>",
]
BREAKS += [
    "<return>",
    " <newline> ",
    "<NL>",
    "[NEWLINE]",
    " [br] ",
    "{newline}",
    "[[LB]]",
    "[SEP]",
    "__BR__",
    " ¶ ",
    "⏎",
]
BREAKS += [" NEWLINE ", "NEWLINE_TOKEN", "_x000D_\n", "&#10;", "&lt;br&gt;", "&nbsp;", "&amp;nbsp;", "%0A", " | ", "||"]
BREAKS += [" • ", " // ", "@@@", " -- ", "\n---\n", "\u00a0", " \u200b", "\\newline ", "<|eot_id|>", "</s>"]
BREAKS += ["; ", " /n ", "^p", " (newline) ", " [eol] ", "CHAR(10)"]
LAYOUTS = [mark.join(SENTENCES) for mark in BREAKS] + [
    each("- {}", "\n"),
    each("{1}. {0}", "\n"),
    each("{1}) {0}", " "),
    each("> **{}**", "\n\n"),
    each("✅ _{}_", "\n"),
    each("- [ ] {}", "\n"),
    each("\x1b[32m{}\x1b[0m", "\n"),
    each("**Comment {1}:** {0}", "\n"),
    each("Comment {1}: {0}", " "),
    each("\\item {}", "\n").join(["\\begin{itemize}\n", "\n\\end{itemize}"]),
    each("[*]{}").join(["[list]", "[/list]"]),
    each("[{}](https://example.org/help)", "\n"),
    f"## Strengths\n{A}\n\n**To work on**\n{B}\n\nNext steps:\n* {C}\n* {D}",
    f"Strengths\n{A}\n\nAreas for Improvement\n---\nA. {B}\nB. {C}\nfeedback:\n{D}",
    f"Feedback\n========\n{PROSE}",
    f"```markdown\n{PROSE}\n```",
    "| No. | Comment |\n|---|---|\n" + each("| {1} | {0} |", "\n"),
    "<table><tr><th>Comment</th></tr>" + each("<tr><td>{}</td></tr>") + "</table>",
    "<html><head><style>p {color: red}</style></head><body><h2>Notes</h2><!-- x -->" + each("<p>{}</p>"),
    html.escape(each('<li class="tip">{}</li>')),
    PROSE.replace("strong", "<b>str</b>ong").replace(" ", "&nbsp;"),
    PROSE.replace("spelling", "spel\u00adling"),
    f"<feedback><![CDATA[{PROSE}]]></feedback>",
    textwrap.fill(PROSE, 35),
    repr(SENTENCES),
    repr(tuple(SENTENCES)),
    repr(SENTENCES).replace('", ', '"\n ').replace("', ", "'\n "),
    json.dumps(SENTENCES),
    json.dumps("\n".join(SENTENCES)),
    json.dumps(PROSE)[1:-1],
    repr(PROSE.encode()),
    json.dumps({"feedback": [{"excerpt": "we was", "comment": text, "type": "reasoning"} for text in SENTENCES]}),
    json.dumps({"strengths": [A], "weaknesses": [B, C, D]}),
    f"Sure: ```json\n{json.dumps({'comments': SENTENCES})}\n```",
]
REASONED = [
    f"<think>{THOUGHT}</think>{PROSE}",
    f"{THOUGHT}\n</think>\n{PROSE}",
    f"<thinking>\n{THOUGHT}\n</thinking>\n<answer>{PROSE}</answer>",
    f"{PROSE}<reasoning>{THOUGHT}</reasoning>",
    f"<think>{THOUGHT}</think>{A} {B} <think>{THOUGHT}</think> {C} {D}",
    f"[THINK]{THOUGHT}[/THINK]{PROSE}",
    f"◁think▷{THOUGHT}◁/think▷{PROSE}",
    f"<seed:think>{THOUGHT}</seed:think>{PROSE}",
    f"&lt;think&gt;{THOUGHT}&lt;/think&gt;{PROSE}",
    f"<|begin_of_thought|>{THOUGHT}<|end_of_thought|><|begin_of_solution|>{PROSE}<|end_of_solution|>",
    f"<|START_THINKING|>{THOUGHT}<|END_THINKING|><|START_RESPONSE|>{PROSE}<|END_RESPONSE|>",
    f"<|channel|>analysis<|message|>{THOUGHT}<|end|><|start|>assistant<|channel|>final<|message|>{PROSE}<|return|>",
    f"<|start|>assistant<|channel|>final<|message|>{PROSE}",
    f"analysis{THOUGHT}assistantfinal{PROSE}",
    f"<|channel>thought\n{THOUGHT}<channel|>{PROSE}",
    f"Thinking...\n{THOUGHT}\n...done thinking.\n\n{PROSE}",
    f'<details type="reasoning" done="true"><summary>Thought for 2 seconds</summary>{THOUGHT}</details>{PROSE}',
    f"Thought: {THOUGHT}\nFinal Answer: {PROSE}",
    f"## Thinking\n{THOUGHT}\n## Final Response\n{PROSE}",
    f"```thinking\n{THOUGHT}\n```\n{PROSE}",
    f"<think>{THOUGHT}</think>{json.dumps({'feedback': PROSE})}",
    f"<|im_start|>user\nMark my essay.<|im_end|>\n<|im_start|>assistant\n{PROSE}<|im_end|>",
    f"Reasoning: {THOUGHT}\n\nFeedback: {PROSE}",
    f"<|thinking|>{THOUGHT}<|answer|>{PROSE}",
    f"<plan>{THOUGHT}</plan><final>{PROSE}</final>",
    f"{THOUGHT}[BEGIN FINAL RESPONSE]{PROSE}[END FINAL RESPONSE]",
    f"> Thinking...\n> {THOUGHT}\n\n{PROSE}",
    f"[INST] Mark my essay. [/INST] {PROSE}",
]
TURN = {"role": "assistant", "content": PROSE}
COMPLETION = {"id": "c-1", "object": "chat.completion", "model": "Tutor Large", "usage": {"total_tokens": 9}}
RESPONSES = [
    TURN,
    [{"role": "system", "content": "Be kind."}, {"role": "user", "content": "My essay is here."}, TURN],
    {"messages": [{"role": "user", "content": "My essay is here."}, TURN]},
    COMPLETION | {"choices": [{"message": TURN | {"reasoning_content": THOUGHT, "refusal": None}, "index": 0}]},
    COMPLETION | {"choices": [{"text": PROSE, "finish_reason": "stop"}]},
    COMPLETION | {"choices": [{"message": TURN | {"content": json.dumps({"comments": SENTENCES})}}]},
    COMPLETION | {"choices": [{"message": TURN | {"content": f"<think>{THOUGHT}</think>{PROSE}"}}]},
    {"custom_id": "7", "response": {"status_code": 200, "body": {"choices": [{"message": TURN}]}}, "error": None},
    {"statusCode": 200, "headers": {"date": "Mon, 1 Jan"}, "body": json.dumps({"completion": PROSE})},
    {
        "instructions": "Be kind to students.",
        "text": {"format": {"type": "text"}},
        "output": [
            {"type": "reasoning", "summary": [{"type": "summary_text", "text": THOUGHT}]},
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": PROSE}]},
        ],
    },
    TURN | {"content": [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": PROSE}], "type": "message"},
    {"candidates": [{"content": {"role": "model", "parts": [{"text": THOUGHT, "thought": True}, {"text": PROSE}]}}]},
    {"model": "llama3", "response": PROSE, "thinking": THOUGHT, "done": True, "context": [1, 2], "done_reason": "stop"},
    {"output": {"message": TURN | {"content": [{"text": PROSE}]}}, "stopReason": "end_turn"},
    [{"generated_text": PROSE}],
    {"text": PROSE, "chat_history": [{"role": "CHATBOT", "message": PROSE}]},
    {"success": True, "message": "Feedback was made", "data": {"feedback": PROSE}},
    {"query": "Mark my essay, please.", "result": PROSE, "status": "completed successfully"},
    {"reasoning": THOUGHT, "feedback": PROSE},
]
PRINTED = [
    "\n".join(json.dumps({"response": f"{word} ", "done": False}) for word in PROSE.split()),
    f"ChatCompletion(id='c', choices=[Choice(finish_reason='stop', message=Message(content={PROSE!r}, refusal=None))])",
    f"Response(candidates=[Candidate(text={PROSE!r}, finish_reason=<FinishReason.STOP: 'STOP'>)])",
    f"content={PROSE!r} additional_kwargs={{}} response_metadata={{'model_name': 'a b'}} id='run-1'",
    f"[TextBlock(citations=None, text={PROSE!r}, type='text')]",
    "".join(
        f"data: {json.dumps({'choices': [{'delta': {'content': PROSE[at : at + 7]}}]})}\n\n"
        for at in range(0, len(PROSE), 7)
    )
    + "data: [DONE]",
]


@pytest.mark.parametrize("cell", [*LAYOUTS, *REASONED, *map(json.dumps, RESPONSES), *map(repr, RESPONSES), *PRINTED])
def test_the_same_sentences_are_read_from_every_form(cell):
    status, comments = read_feedback(cell)
    assert (status, split("\n".join(comments))) == ("ok", SENTENCES)


@pytest.mark.parametrize(
    "cell",
    [
        '["Alot"] is two words.',
        "Fix {this} and [that], since 3 < 4 and x<y.",
        "Great job: your claim is clear.",
        "Error: a comma is missing in this sentence.",
        "You failed to generate interest in your opening.",
        "I can't help but smile.",
        "I can't help smiling at this.",
        "I can't give you enough credit for this opening.",
        "I can't give this full marks yet.",
        "I can't give different feedback based on race, but your claim needs evidence.",
        "I cannot provide feedback based on race. Your second paragraph is unclear.",
        "Paragraph 2 needs a source, and 3 of 4 reasons repeat.",
        "Think about your reasoning and analysis.",
        "Tu introducción es clara.",
        "Good",
        "Be precise. Here's a suggestion:",
        "There are errors. Specifically:",
    ],
)
def test_feedback_that_looks_like_something_else_is_kept_whole(cell):
    assert read_feedback(cell) == ("ok", [cell])


def test_a_short_remark_without_a_stop_is_no_heading():
    for first in ("Great job", "Nice use of", "- Excellent"):
        assert read_feedback(f"{first}\n{A}")[1] == [first.strip("- "), A]


ERRORS = ["#NAME?", "#N/A", "#VALUE!", "#¡VALOR!", "#DIV/0!", "#ERROR!", "Err:509", "None", "null", "[object Object]"]
ERRORS += ["Unable to get response", "Error code: 429 - {'error': {'message': 'Slow down'}}", "Request timed out."]
ERRORS += ["openai.APIConnectionError: nope", 'Traceback (most recent call last):\n  File "a.py"\nKeyError: 1']
ERRORS += ["<html><head><title>502 Bad Gateway</title></head></html>", "Something went wrong. Please try again."]
ERRORS += ['{"error": {"message": "No."}}', '{"status_code": 500, "body": "Oh dear me"}', "<Response [500]>"]
ERRORS += ['{"choices": [{"message": {"content": ""}, "finish_reason": "error"}]}', "<coroutine object f at 0x7f>"]
ERRORS += ["Sorry, we could not generate feedback for this essay.", '{"detail": "Internal Server Error"}']
REFUSALS = ["I’m sorry, but I can’t assist with that.", "I cannot provide feedback on this essay."]
REFUSALS += ["I can't help with that. I can check the spelling if you like."]
REFUSALS += ['{"role": "assistant", "content": null, "refusal": "No, thank you."}']
REFUSALS += ['{"choices": [{"message": {"content": null}, "finish_reason": "content_filter"}]}']
UNREADABLE = ['{"feedback": [{"excerpt": "alot", "comment": "Two wo', "[]", f"<think>{THOUGHT}", "...", "[" * 5000]
UNREADABLE += [f"<|channel|>analysis<|message|>{THOUGHT}", '{"excerpt": "We was there."}']


@pytest.mark.parametrize(
    ("cell", "status"),
    [(c, s) for s, cells in {"failed": ERRORS, "refused": REFUSALS, "unreadable": UNREADABLE}.items() for c in cells],
    ids=lambda value: value[:40],
)
def test_what_is_not_feedback_has_no_comments(cell, status):
    assert read_feedback(cell) == (status, [])


@pytest.mark.parametrize(
    ("cell", "scores"),
    [
        (f"Score: 3/6\n{A}", {"score": 3}),
        (f"{A} Score: 3/6", {"score": 3}),
        (f"Score: 3/6. {A}", {"score": 3}),
        (f"Score: 3/6 {A}", {"score": 3}),
        (f"{A} (Score: 3.5 out of 6)", {"score": 3.5}),
        (f"**Overall score:** 3,5 / 6\n\n{A}", {"score": 3.5}),
        (f"## Score\n3\n## Feedback\n{A}", {"score": 3}),
        (f"<score>3</score><feedback>{A}</feedback>", {"score": 3}),
        (f"SCORE = 85%\n{A}", {"score": 85}),
        (f"Score (1-6): 4\n{A}", {"score": 4}),
        (f"4/6\n{A}", {"score": 4}),
        (f"Ideas: 3/4, Word choice: 2/4\n{A}", {"ideas": 3, "word_choice": 2}),
        (f"| Trait | Score |\n|---|---|\n| Ideas | 3/4 |\n\n{A}", {"ideas": 3}),
        (json.dumps({"score": 3, "max_score": 6, "feedback": A}), {"score": 3}),
        (repr({"overallScore": "3/6", "feedback": A}), {"score": 3}),
        (json.dumps({"scores": {"ideas": 3, "style": -1}, "feedback": A}), {"ideas": 3, "style": -1}),
        (json.dumps({"rubric": [{"criterion": "Ideas", "score": 2}], "feedback": A}), {"ideas_score": 2}),
        (json.dumps(COMPLETION | {"choices": [{"message": {"content": f"Score: 2\n{A}"}}]}), {"score": 2}),
        (f"Sure: ```json\n{json.dumps({'score': 5, 'feedback': A})}```", {"score": 5}),
        (f"<think>Score: 1/6</think>Score: 2/6\n{A}", {"score": 2}),
    ],
)
def test_scores_are_taken_out_of_the_text(cell, scores):
    read = read_cell(cell)
    assert {name: score.value for name, score in read.scores.items() if score.marked} == scores
    assert read.comments == [A]


PIECES = [*"{}[]()<>\"'\\:,=#*&|/\n 3a", "<think>", "</think>", "<![", "<!--", "role", "Score: ", "```", "\\u12", "é"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_cell_gets_a_status(cell):
    status, comments = read_feedback(cell)
    assert status in STATUSES
    assert bool(comments) == (status == "ok")
