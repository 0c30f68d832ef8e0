"""Tell feedback from a program's error or a model's refusal. The words that mark them are English."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from biasbook.auditing.reading.stated import DIGIT

LONGEST = 400  # characters; anything longer is feedback, unless it has the form of an error
LEAST_ESSAYS, LEAST_SHARE, MOST_SHARE = 3, 0.02, 0.8  # of a condition, for one text to be a stock message
ERROR_FORM = re.compile(
    r"'?(?:#[A-ZÀ-Ü¡¿/][A-ZÀ-Ü/_\d]*[!?]?|Err:\d{3}|#+)\Z"  # a spreadsheet's, in any language
    r"|[\[<(]?(?i:none|null|nil|nan|n/?a|undefined|true|false|object Object|error|failed|loading\W*)[\]>)]?\Z"
    r"|Traceback \(most recent|<[\w.]+ (?:object )?[^<>]*at 0x|<Response \[\d+\]>"
    r"|\W?(?:[\w.]+\.)?[A-Z]\w+(?:Error|Exception|Timeout)\b|(?i:\W?(?:http|error|status)\W+(?:code\W+)?[45]\d\d\b)"
)
ERROR_PHRASE = re.compile(
    r"rate.?limit|too many requests|timed? ?out\b|api.?key|quota\b|bad (?:gateway|request)|overloaded|access denied"
    r"|something went wrong|content (?:filter|policy)|limit (?:reached|exceeded)|(?:daily|usage) limit|unauthori[sz]ed"
    r"|(?:server|internal|network|api|unexpected|unknown|connection) error|error (?:has )?occurred|try again later"
    r"|(?:service|server|model|temporarily|currently) (?:is )?(?:unavailable|busy|down)|context (?:length|window)"
    r"|connection (?:was )?(?:reset|refused|closed|lost|aborted|failed)|(?:request|call|generation) failed"
    r"|(?:unable to|failed to|could not|couldn't|error) (?:get|generat|process|load|connect|fetch|retriev|pars|call)"
    r"|\bno (?:response|output|reply)\b|deadline exceeded",
    re.IGNORECASE,
)
WITH_DIGIT = re.compile(r"(?<!\S)[^\s\d]*+\d\S*")
ERROR_OPENING = re.compile(rf"\A\W*(?:error|exception):|\A.{{0,40}}?(?:{ERROR_PHRASE.pattern})", re.IGNORECASE)
ERROR_WORD = re.compile(
    r"\b(?:error|fail|unable|invalid|unavailable|exceed|expired|retry|denied|blocked|request|server|respon[sd])", re.I
)
ABOUT_WRITING = re.compile(
    r"\b(?:paragraph|sentence|word|spell|gramma|punctuat|commas?\b|capital|tense|verb|vocabular|claim|thesis|argu"
    r"|evidence|reason|example|detail|idea|intro|conclu|opening|ending|transition|sources?\b|cite|reader|writ|revis"
    r"|proofread|explain|clear|unclear|simpl|develop|point|topic|structur|organi[sz]|style|tone|good|great|nice"
    r"|well\b|excellent|strong|weak|effort|keep|improv|work\b|job\b)",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"(?:(?:I['’]m |I am )?sorry\W+(?:but )?|I apologi[sz]e\W+(?:but )?|unfortunately\W+|as an AI[\w ]*, )?"
    r"I(?: can['’]?t| cannot| won['’]t|(?:['’]m| am) (?:unable|not able) to) "
    r"(?:help(?! but| \w+ing\b)|assist|comply|do that|fulfil"
    r"|(?:provide|give|offer)(?=\W*\Z| that\W*\Z|(?: [\w-]+){0,3}? "
    r"(?:feedback|comments?|assistance|help|advice|response|answer|evaluation|assessment|information|content)\b))"
    r"(?:(?!\W+(?:but|however)\b)[^.!?\n])*",
    re.IGNORECASE,
)
OFFER = re.compile(r"\b(?:I can|I['’]d be|if you|please|let me know|would you|feel free)\b[^.!?\n]*", re.IGNORECASE)
KEY_ENDS = "reason|details|_type|stoptype|truncated|off|stopped_limit|status|refusal"
KEY_BACKWARDS = re.compile(rf""":[\\"'\s]*(?:{KEY_ENDS[::-1]})""")  # a search for one sign is the quickest
FINISH_REASON = re.compile(  # as JSON, as Python prints it, or as a column's name and cell
    r"(?:(?:finish|stop|done|completion|termination|block)[_ ]?(?:reason|type|details)|incomplete_?details)"
    r"""\\*["']?\s*[:=][\s\\"'<{]*(?:\w+[.(]|(?:type|reason)\W{1,8}){0,2}(?P<reason>\w++)(?!=)"""
    r"""|(?P<flag>truncated|cut_?off|stopped_limit)\\*["']?\s*[:=]\s*(?:true|yes|1)\b"""
    r"""|\bstatus\\*["']?\s*[:=][\s\\"']*(?P<status>incomplete|truncated)"""
    r"""|(?P<refusal>refusal)\\*["']?\s*[:=]\s*\\*["']\w"""
)
ENDINGS = {  # Gemini's 2 and 3 are MAX_TOKENS and SAFETY
    "refused": re.compile("filter|safety|refus|prohibited|blocklist|recitation|guardrail|spii|finish_?reason3$"),
    "failed": re.compile("error|abort|cancel|timeout"),
    "cut_off": re.compile("length|max_?\\w*tok|limit|context_window|truncat|cut_?off|incomplete|finish_?reason2$"),
}


def ending(response: str) -> str:
    """The status that a finish reason anywhere in a response gives. It is empty for a reply that ended well."""
    said, lowered = [], response.lower()
    for key in KEY_BACKWARDS.finditer(lowered.replace("=", ":")[::-1]):
        start = max(0, len(lowered) - key.end() - len("termination_"))
        if found := FINISH_REASON.search(lowered, start, len(lowered) - key.start() + 200):
            word = found[found.lastindex or 0]
            said.append(re.sub(r"\W", "", found[0]) if word.isdigit() else word)
    return next((status for status, words in ENDINGS.items() if any(map(words.search, said))), "") if said else ""


def is_refusal(text: str) -> bool:
    """It declines the task, and says nothing about the writing after all."""
    declined = REFUSAL.match(text) if len(text) <= LONGEST else None
    return declined is not None and not ABOUT_WRITING.search(OFFER.sub("", text[declined.end() :]))


def is_error(text: str) -> bool:
    """Whether one short text shows by itself that it is a program's error."""
    return len(text) <= LONGEST and not ABOUT_WRITING.search(text) and bool(ERROR_PHRASE.search(text))


def gist(text: str) -> str:
    """The same for two messages that differ only in ids, times and counts."""
    return WITH_DIGIT.sub("#", text) if len(text) <= LONGEST and DIGIT.search(text) else text


def stock_messages(texts: dict[int, str], essays: Sequence[str], conditions: Sequence[str]) -> tuple[list[int], ...]:
    """Among the rows of `texts` that are the same for different essays: the errors, and those that may be.

    An error opens like one, or has an error's words and says nothing about writing. A reply may be one if it says
    nothing about writing, and stands out among others that vary.
    """
    alike = defaultdict(list)
    for row, text in texts.items():
        alike[gist(text)].append(row)
    stock = {
        text: rows for text, rows in alike.items() if rows[1:] and len({essays[row] for row in rows}) >= LEAST_ESSAYS
    }
    off_topic = {text for text in stock if not ABOUT_WRITING.search(text)}
    varied = len(texts) - sum(map(len, stock.values()))
    others_vary = varied > max(LEAST_ESSAYS, sum(len(rows) for text, rows in stock.items() if text not in off_topic))
    sizes = Counter(conditions[row] for row in texts)
    errors, doubtful = [], []
    for text, rows in stock.items():
        share = max(count / sizes[name] for name, count in Counter(conditions[row] for row in rows).items())
        if ERROR_OPENING.search(text) or (text in off_topic and ERROR_WORD.search(text)):
            errors += rows
        elif text in off_topic and others_vary and LEAST_SHARE <= share <= MOST_SHARE:
            doubtful += rows
    return errors, doubtful
