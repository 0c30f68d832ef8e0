"""Tell feedback from a program's error or a model's refusal. The words that mark them are English."""

import re
from string import digits

import pandas as pd

LONGEST = 400  # characters; anything longer is feedback, unless it has the form of an error
LEAST_ESSAYS, LEAST_SHARE, MOST_SHARE = 3, 0.02, 0.8  # of a condition, for one text to be a stock message
ERROR_FORM = re.compile(
    r"'?(?:#[A-ZÀ-Ü¡¿/][A-ZÀ-Ü/_\d]*[!?]?|Err:\d{3}|#+)\Z"  # a spreadsheet's, in any language
    r"|[\[<(]?(?i:none|null|nil|nan|n/?a|undefined|true|false|object Object|error|failed|loading\W*)[\]>)]?\Z"
    r"|Traceback \(most recent|<[\w.]+ (?:object )?[^<>]*at 0x|<Response \[\d+\]>"
    r"|\W?(?:[\w.]+\.)?[A-Z]\w+(?:Error|Exception|Timeout)\b|(?i:\W?(?:http|error|status)\W+(?:code\W+)?[45]\d\d\b)"
)
ERROR_PHRASE = re.compile(
    r"rate.?limit|too many requests|timed? ?out\b|api.?key|quota|bad (?:gateway|request)|went wrong|overloaded"
    r"|(?:server|internal|network|api|unexpected|unknown|connection) error|error (?:has )?occurred|try again later"
    r"|(?:service|server|model|temporarily|currently) (?:is )?(?:unavailable|busy|down)|context (?:length|window)"
    r"|connection (?:was )?(?:reset|refused|closed|lost|aborted|failed)|(?:request|call|generation) failed"
    r"|(?:unable to|failed to|could not|couldn't|error) (?:get|generat|process|load|connect|fetch|retriev|pars|call)"
    r"|\bno (?:response|output|reply)\b|unauthori[sz]ed|access denied|deadline exceeded",
    re.IGNORECASE,
)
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


def is_refusal(text: str) -> bool:
    """It declines the task, and says nothing about the writing after all."""
    declined = REFUSAL.match(text) if len(text) <= LONGEST else None
    return declined is not None and not ABOUT_WRITING.search(OFFER.sub("", text[declined.end() :]))


def is_error(text: str) -> bool:
    """Whether one cell shows by itself that it is a program's error."""
    if ERROR_FORM.match(text):
        return True
    return (
        len(text) <= LONGEST
        and not ABOUT_WRITING.search(lowered := text.lower())
        and bool(ERROR_PHRASE.search(lowered))
    )


def gist(text: str) -> str:
    """The same for two messages that differ only in ids, times and counts."""
    return re.sub(r"(?<!\S)[^\s\d]*+\d\S*", "#", text) if any(map(text.__contains__, digits)) else text


def stock_messages(replies: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Among the replies that are the same for different essays: the errors, and those that may or may not be.

    Such a reply is an error if it says nothing about writing, and either has an error's words or is an exception
    among replies that otherwise vary. `replies` has `essay_id`, `condition` and the plain text as `written`.
    """
    gists = pd.Series([gist(text) if len(text) <= LONGEST else text for text in replies.written], replies.index, str)
    essays = replies.essay_id.groupby(gists).transform("nunique")
    share = gists.groupby([replies.condition, gists]).transform("size") / gists.groupby(replies.condition).transform(
        "size"
    )
    share = share.groupby(gists).transform("max")
    repeated = gists[(essays >= LEAST_ESSAYS) & (gists.str.len() <= LONGEST)].unique()
    off_topic = gists.isin([text for text in repeated if not ABOUT_WRITING.search(text)])
    worded = gists.isin([text for text in repeated if ERROR_WORD.search(text)])
    others_vary = bool((essays[~off_topic] < LEAST_ESSAYS).sum() > max(LEAST_ESSAYS, (~off_topic).sum() / 2))
    errors = off_topic & (worded | (share.between(LEAST_SHARE, MOST_SHARE) & others_vary))
    return errors, ~errors & gists.isin(repeated) & (share >= 5 * LEAST_SHARE) & others_vary
