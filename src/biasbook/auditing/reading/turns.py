"""A model's answer without what its template marks as reasoning, or as another turn of the chat."""

import re

from biasbook.auditing.reading.loose_json import CutOffError

TAG = r"(?:\w{1,12}:)?(?:think|thinking|thoughts?|scratch_?pad)"
REASONING_MARK = re.compile(
    rf"(?P<opens><{TAG}>|◁think▷|(?-i:\[THINK\])|<\|(?:begin_of_thought|start_thinking)\|>"
    r"|<\|channel\|?>\s*(?:analysis|thought))"
    rf"|</{TAG}>|◁/think▷|\[/THINK\]|<\|(?:end_of_thought|end_thinking)\|>|<channel\|>"
    r"|<\|channel\|>\s*final[^<]*(?:<\|constrain\|>\w*)?<\|message\|>",
    re.IGNORECASE,
)
OPENING_REASONING = re.compile(
    r'<details type="reasoning".*?</details>|Thinking\.\.\.\n.*?\.\.\.done thinking\.|analysis.*?assistantfinal'
    r"|```think(?:ing)?\n.*?```|<reasoning>.*?</reasoning>(?!\s*<(?!answer))",  # beside other tags, a rubric's part
    re.DOTALL,
)
OWN_TURN = re.compile(
    r"<[|｜\w]{1,30}>\s?(?:assistant|model)(?:\n|<\|(?:end_\w+|im_sep)\|>)|<[|｜](?:assistant|chatbot_token)[|｜]>"
    r"|\[/INST\]",
    re.IGNORECASE,
)
DECODED_CHAT = re.compile(  # without its special tokens, up to the last turn
    r"(?:system|user)\n.*(?:\nassistant\n|\nmodel\n|\Sassistant\n\n)"
    r"|(?:#+ )?(?i:system|user|human):\s.*(?:\n(?:#+ )?(?i:assistant|ai)| Assistant):|assistant\n"
    r"|(?>(?:A chat between .*?)?USER: ).*\sASSISTANT:"
    r"|(?>(?:Below is an instruction.*?)?### Instruction:).*\n### Response:",
    re.DOTALL,
)
MAYBE_NOT_FEEDBACK = re.compile(  # openings, by the name that waives their doubt
    r"(?P<thoughts>(?i:\W{0,6}+(?:(?:my |here is my |inner.|internal.|chain.of.)?"
    r"(?:thoughts?|thinking|reasoning|scratch.?pad|monologue)(?: process| for \d+ \w+)?[*_ |]*(?:[:\n>\]]|\.\.\.)"
    r"|(?:analysis|reflection|plan)\|?>"
    r"|(?:(?:okay|ok|alright|hmm|so)\W+){0,2}the user (?:wants|is asking|asks|has)\b)))"
    r"|(?P<prompt>(?:system|user)(?:\n|[A-Z])|\W{0,4}(?i:system|user|human|prompt|instruction)\W{0,2}[:\]>])"
)
MAYBE_TURN = re.compile(r"\n\W{0,4}(?i:assistant)\W{0,2}[:\n]")


def own_words(text: str, left_out: set[str]) -> str:
    """Adds "prompt" or "reasoning" to `left_out`. Raises CutOffError if the reasoning never ends."""
    marked = "<" in text or "[" in text or "◁" in text
    turns = OWN_TURN.split(text) if marked else [text]
    if len(turns) == 1 and (chat := DECODED_CHAT.match(text)):
        turns = [chat[0], text[chat.end() :]]
    if len(turns) > 1:
        left_out.add("prompt")
    text = answer = turns[-1].strip()
    if opening := OPENING_REASONING.match(answer):
        answer = answer[opening.end() :]
    if marked:
        answer = _outside_marks(answer)
    if answer != text:
        left_out.add("reasoning")
    return answer.strip()


def _outside_marks(text: str) -> str:
    """The first closing mark may lack its opening one, which the chat template wrote."""
    kept, at, inside = [], 0, False
    for mark in REASONING_MARK.finditer(text):
        if not mark["opens"]:
            kept += [] if inside or not at else [text[at : mark.start()]]
            at, inside = mark.end(), False
        elif not inside:
            kept.append(text[at : mark.start()])
            at, inside = mark.start(), True
    if inside and not "".join(kept).removeprefix("<|start|>assistant").strip():
        raise CutOffError("The reply is cut off inside its reasoning.")
    return "".join([*kept, text[at:]])
