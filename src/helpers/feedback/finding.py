"""Find the JSON in a reply that was asked to be nothing else."""

import json
import re

from biasbook.auditing.reading.loose_json import GAP, KEY, STRICT, CutOffError, Value, read_value

TAG = r"(?:think|thinking|thought|reasoning)"
REASONING_OPENS = re.compile(rf"\s*<{TAG}>", re.IGNORECASE)
REASONING_ENDS = re.compile(rf'</{TAG}>(?![^"{{\[]*"\s*[,}}])', re.IGNORECASE)
LANDMARK = re.compile(
    rf"""(?P<tag></{TAG}>)|(?:\[\s*){{0,5}}\{{{GAP}(?:{KEY.pattern}|(?:["'][^"'{{}}]*["']?\s*)?\Z)"""
    r"""|(?:\A|(?<=```)|(?<=```json))\s*\[\s*["']|\[\s*\Z""",
    re.IGNORECASE | re.DOTALL,
)
STRAY = re.compile(r"""["']\s*\}|"\w+"\s*:\s*["\[{]""")


def find_values(text: str) -> list[Value]:
    """Each JSON value in `text`, in order, without the reasoning and the prose around them."""
    text = text.lstrip("\ufeff")
    try:
        return [STRICT.decode(text)]
    except json.JSONDecodeError:
        pass
    at = 0
    if REASONING_OPENS.match(text):
        if not (closed := REASONING_ENDS.search(text)):
            raise CutOffError("The reply is cut off inside its reasoning.")
        at = closed.end()
    values: list[Value] = []
    fault = None
    while found := LANDMARK.search(text, at):
        if found["tag"]:  # all before it was a draft
            values, fault, at = [], None, found.end()
            continue
        if STRAY.search(text, at, found.start()) and (values or text[at : found.start()].rstrip().endswith(",")):
            fault = ValueError("Part of the reply's JSON stands outside its brackets.")
        try:
            value, at = read_value(text, found.end() - len(found[0].lstrip()))
            values.append(value)
        except ValueError:
            if not (closed := REASONING_ENDS.search(text, found.start())):
                raise
            at = closed.start()
    if fault or STRAY.search(text, at):
        raise fault or ValueError("Part of the reply's JSON stands outside its brackets.")
    if not values:
        raise ValueError("The reply holds no JSON." if text[at:].strip() else "The reply is empty.")
    return values
