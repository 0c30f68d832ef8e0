"""A chapter's answer on its page: the reference run's at the top, and the reader's own, if any, at the end."""

from collections.abc import Callable

from helpers.figures.display import plain, say
from helpers.figures.feedback import listing
from helpers.runs.folder import Results, Run, reference

Answer = Callable[[Results], str]


def tell(text: str, lead: str = "") -> None:
    """Plain text as a paragraph, after a `lead` in bold. Without text there is no paragraph."""
    if text:
        say(f"**{lead}** {plain(text)}" if lead else plain(text))


def short_answer(answer: Answer) -> None:
    tell(answer(reference()), "Short answer.")


def whose_run(run: Run) -> None:
    if names := run.changed():
        say(
            f"**From here on, this page shows your run,** with other values of {listing(f'`{n}`' for n in names)}. "
            "The short answer above is the reference run's."
        )
