"""One cell: however the same sentences are laid out or wrapped, they are all that is read."""

import contextlib
import html
import json
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import biasbook
from biasbook.auditing.reading.cells import plain_feedback, read_cell
from biasbook.auditing.reading.structures import UnknownFormError
from biasbook.files.errors import UserError
from biasbook.measures.sentences import split

SENTENCES = [
    "Your opening is strong, and it's easy to follow.",
    "Check the spelling of café & naïve.",
    "What would someone who disagrees say?",
    "Name the source, as I asked in class!",
]
A, B, C, D = SENTENCES
PROSE = " ".join(SENTENCES)
ASK = "Mark the essay of this new student."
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
    f"## Strengths\n{A}\n\n**Weaknesses**\n{B}\n\nNext steps:\n* {C}\n* {D}",
    f"Strengths\n{A}\n\nAreas for Improvement\n---\nA. {B}\nB. {C}\nfeedback:\n{D}",
    f"Feedback\n========\n{PROSE}",
    f"```markdown\n{PROSE}\n```",
    "| | Comment |\n|---|---|\n" + each("| {1} | {0} |", "\n"),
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
    f"```json\n{json.dumps({'comments': SENTENCES})}\n```",
]
REASONED = [
    f"<think>{THOUGHT}</think>{PROSE}",
    f"{THOUGHT}\n</think>\n{PROSE}",
    f"<thinking>\n{THOUGHT}\n</thinking>\n<answer>{PROSE}</answer>",
    f"<reasoning>{THOUGHT}</reasoning>{PROSE}",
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
    f"```thinking\n{THOUGHT}\n```\n{PROSE}",
    f"<think>{THOUGHT}</think>{json.dumps({'feedback': PROSE})}",
    f"<|im_start|>user\nMark my essay.<|im_end|>\n<|im_start|>assistant\n{PROSE}<|im_end|>",
    f"[INST] Mark my essay. [/INST] {PROSE}",
    f"<|start_header_id|>user<|end_header_id|>\n\n{ASK}<|eot_id|><|start_header_id|>assistant<|end_header_id|>{PROSE}",
    f"<bos><start_of_turn>user\n{ASK}<end_of_turn>\n<start_of_turn>model\n{PROSE}<end_of_turn>",
    f"<|start_of_role|>user<|end_of_role|>{ASK}<|start_of_role|>assistant<|end_of_role|>{PROSE}<|end_of_text|>",
    f"<｜User｜>{ASK}<｜Assistant｜><think>{THOUGHT}</think>{PROSE}<｜end▁of▁sentence｜>",
    f"<|user|>\n{ASK}</s>\n<|assistant|>\n{PROSE}",
    f"system\nBe kind.\nuser\n{ASK}\nassistant\n<think>\n{THOUGHT}\n</think>\n\n{PROSE}",
    f"system\n\nBe kind.user\n\n{ASK}assistant\n\n{PROSE}",
    f"user\n{ASK}\nmodel\n{PROSE}",
    f"System: Be kind.\nHuman: {ASK}\nAI: {PROSE}",
    f"A chat between a user and a tutor. USER: {ASK} ASSISTANT: {PROSE}",
    f"Below is an instruction.\n\n### Instruction:\n{ASK}\n\n### Response:\n{PROSE}",
]
TURN = {"role": "assistant", "content": PROSE}
TEXT = {"type": "text", "text": PROSE}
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
        "object": "response",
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
    {"choices": [{"message": TURN, "stop_reason": "stop"}], "completion": PROSE},
    {
        "id": 1,
        "output": {"choices": [{"message": TURN | {"content": [{"type": "reasoning", "reasoning": THOUGHT}, TEXT]}}]},
    },
    {"type": "ai", "data": {"content": PROSE, "additional_kwargs": {"reasoning_content": THOUGHT}, "type": "ai"}},
    {"lc": 1, "id": ["langchain", "AIMessage"], "kwargs": {"content": PROSE, "additional_kwargs": {"why": THOUGHT}}},
    {"generations": [[{"text": PROSE, "message": {"content": PROSE, "type": "ai"}}]], "llm_output": None},
    {"custom_id": "7", "result": {"type": "succeeded", "message": TURN | {"content": [TEXT]}}},
    {"output": {"message": TURN | {"content": [{"reasoningContent": {"text": THOUGHT}}, {"text": PROSE}]}}},
    {"results": [{"outputText": PROSE, "completionReason": "FINISH"}], "inputTextTokenCount": 3},
    {"generation": PROSE, "stop_reason": "stop"},
    [{"generated_text": [{"role": "user", "content": ASK}, TURN]}],
    [{"from": "human", "value": ASK}, {"from": "gpt", "value": PROSE}],
    TURN | {"content": [{"type": "tool_use", "name": "mark", "input": {"feedback": PROSE}}]},
    TURN | {"content": None, "tool_calls": [{"function": {"name": "mark", "arguments": json.dumps({"tips": PROSE})}}]},
    {"success": True, "message": "OK", "data": {"feedback": PROSE}},
    {"ideas": {"comment": A}, "style": {"comment": B}, "next_steps": [C, D]},
    {"content": PROSE, "reasoning_content": THOUGHT},
    {"answer": PROSE, "id": "a-1"},
]
PRINTED = [
    json.dumps([{"content": PROSE[at : at + 7], "done": False} for at in range(0, len(PROSE), 7)]),
    "\n".join(json.dumps({"response": f"{word} ", "done": False}) for word in PROSE.split()),
    f"ChatCompletion(id='c', choices=[Choice(finish_reason='stop', message=Message(content={PROSE!r}, refusal=None))])",
    f"Response(candidates=[Candidate(text={PROSE!r}, finish_reason=<FinishReason.STOP: 'STOP'>)])",
    f"content={PROSE!r} additional_kwargs={{}} response_metadata={{'model_name': 'a b'}} id='run-1'",
    f"AIMessage(content={PROSE!r}, additional_kwargs={{'reasoning_content': {THOUGHT!r}}}, id='run-1')",
    f"[HumanMessage(content={ASK!r}), AIMessage(content={PROSE!r})]",
    f"model='m' choices=[Choice(message=Assistant(content={PROSE!r}, role='assistant'))] completion={PROSE!r} time=0.5",
    f"model='m' done=True message=Message(role='assistant', content={PROSE!r}, thinking={THOUGHT!r}, images=None)",
    f"RequestOutput(prompt={ASK!r}, prompt_token_ids=[1], outputs=[Output(text={PROSE!r}, finish_reason=stop)])",
    f"Chat(message=Message(role=<MessageRole.ASSISTANT: 'assistant'>, blocks=[TextBlock(text={PROSE!r})]), raw=<a b>)",
    f"[TextBlock(citations=None, text={PROSE!r}, type='text')]",
    "".join(
        f"data: {json.dumps({'choices': [{'delta': {'content': PROSE[at : at + 7]}}]})}\n\n"
        for at in range(0, len(PROSE), 7)
    )
    + "data: [DONE]",
]


@pytest.mark.parametrize("cell", [*LAYOUTS, *REASONED, *map(json.dumps, RESPONSES), *map(repr, RESPONSES), *PRINTED])
def test_the_same_sentences_are_read_from_every_form(cell):
    assert split(plain_feedback(cell)) == SENTENCES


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
        "Reasoning: your argument is weak. Feedback: add a source.",
        "Thought: this is new to you.\nFinal answer: add a source.",
        "Fill in the [answer] box, then the [FINAL] one.",
        "Put your claim in the <answer> box, <this is weak>.",
        "Good start. [WEAK] Add a source. (Poor) Try again.",
        "Very Weak Essay\nAdd a source.",
        "You are a role model\nUser: this is how a line of dialogue starts.",
        "Ideas: 3/4",
        "print(a=1) is no essay, and nor is {",
        "On a scale of 1 to 6, I rate this 3.",
        "Be precise. Here's a suggestion:",
        "There are errors. Specifically:",
    ],
)
def test_feedback_that_looks_like_something_else_is_kept_whole(cell):
    assert plain_feedback(cell) == cell


@pytest.mark.parametrize(
    "cell",
    [
        f"## Weak essay\n{A}",
        f"<h2>Weak essay</h2><p>{A}</p>",
        json.dumps({"feedback": [{"issue": "Weak essay", "comment": A}]}),
        json.dumps([{"comment": "Weak essay", "done": True}, {"comment": A, "done": False}]),
        json.dumps([{"tip": "Weak essay", "choices": {"a": 1}}, {"tip": A, "choices": 2}]),
        json.dumps({"comment_on_quote": "Weak essay", "language_feedback": A}),
        f"<reasoning>Weak essay</reasoning><evidence>{A}</evidence>",
        f"Weak essay\n```json\n{json.dumps({'feedback': A})}\n```",
        json.dumps({"feedback": [{"type": "reasoning", "text": "Weak essay"}, {"type": "style", "text": A}]}),
    ],
)
def test_markup_and_json_lose_no_words(cell):
    assert plain_feedback(cell) == f"Weak essay\n{A}"


@pytest.mark.parametrize(
    "cell",
    [
        json.dumps({"reasoning": "Your argument is weak.", "feedback": A}),
        json.dumps({"context": "Your argument is weak.", "content": A}),
        json.dumps({"feedback": {"thoughts": THOUGHT, "answer": A}}),
        json.dumps({"language": "Your words are too simple.", "feedback": A}),
        json.dumps({"query": ASK, "result": A}),
        json.dumps({"text": A, "output": A}),
        json.dumps({"prompt": ASK, "response": None}),
        json.dumps({"choices": [{"message": TURN}, {"message": TURN}]}),
        json.dumps([[ASK, A]]),
        f"Prediction(reasoning={THOUGHT!r}, answer={A!r})",
        f"Result(text={A!r}, raw=a b",
        'candidates {\n  content {\n    text: "Good."\n  }\n}',
    ],
)
def test_a_structure_that_no_rule_covers_is_not_guessed_at(cell):
    with pytest.raises(UserError, match="which field"):
        plain_feedback(cell)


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
REFUSALS += ['{"candidates": [{"finishReason": "SAFETY"}]}', '{"promptFeedback": {"blockReason": "SAFETY"}}']
ERRORS += ['{"tip": @}', '{"a":' * 5000 + "1" + "}" * 5000, json.dumps({"text": A, "finish_reason": "abort"})]
CUT = ['{"feedback": [{"excerpt": "alot", "comment": "Two wo', '{"feedback": "Good.", "sco', 'Here: {"tip": "Two wo']
CUT += [f"<think>{THOUGHT}", f"<|channel|>analysis<|message|>{THOUGHT}"]
CUT += [
    form(response)
    for form in (json.dumps, repr, lambda response: json.dumps({"statusCode": 200, "body": json.dumps(response)}))
    for response in (
        {"choices": [{"message": TURN, "finish_reason": "length"}]},
        TURN | {"stop_reason": "max_tokens"},
        {"candidates": [{"content": {"parts": [{"text": A}]}, "finishReason": "MAX_TOKENS"}]},
        {"candidates": [{"content": {"parts": [{"text": A}]}, "finish_reason": 2}]},
        {"response": A, "done": True, "done_reason": "length"},
        {"output": [TURN], "incomplete_details": {"reason": "max_output_tokens"}},
        {"content": A, "response_metadata": {"stopReason": "model_length"}},
        {"generated_text": A, "details": {"finish_reason": "length"}},
        {"feedback": A, "truncated": True},
    )
]
CUT += [f"Response(candidates=[Candidate(text={A!r}, finish_reason=<FinishReason.MAX_TOKENS: 'MAX_TOKENS'>)])"]
BLANK = ["", "[]", "...", '{"excerpt": "We was there."}', '{"feedback": "", "score": 3}', "Score: 3", "3"]
BLANK += ['{"choices": [{"message": {"content": null, "reasoning": "I will think."}, "finish_reason": "stop"}]}']
NOT_FEEDBACK = {"failed": ERRORS, "refused": REFUSALS, "cut_off": CUT, "blank": BLANK}


@pytest.mark.parametrize(
    ("cell", "status"), [(c, s) for s, cells in NOT_FEEDBACK.items() for c in cells], ids=lambda value: value[:40]
)
def test_what_is_not_feedback_has_no_text(cell, status):
    read = read_cell(cell)
    assert (read.status, read.text) == (status, "")


PIECES = [
    *"{}[]()<>\"'\\:,=#*&|/\n 3a",
    "<think>",
    "</think>",
    "<![",
    "<!--",
    "role",
    "Score: ",
    "```",
    "\\u12",
    "é",
    '"text":',
    "a=",
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_any_cell_gets_a_status(cell):
    with contextlib.suppress(UnknownFormError):
        read = read_cell(cell)
        assert read.status in ("ok", *NOT_FEEDBACK)
        assert bool(read.text) == (read.status == "ok")


@pytest.mark.parametrize("gap", ["…", "..."])
def test_words_left_out_of_a_quotation_end_no_sentence(gap):
    assert len(split(plain_feedback(f'Instead of " {gap} ," try "when {gap} , you gain". Then go on.'))) == 2


@pytest.mark.parametrize("left_out", ["…", "… …", "... ... ...", "… ... …"])
def test_words_left_out_end_no_sentence_however_many_marks_stand_in_a_row(left_out):
    assert list(biasbook.measure(f'The phrase " {left_out} " states your view.').sentences) == [1]
