"""A chapter's answer on its page: the reference run's at the top, and the reader's own, if any, at the end."""

from collections.abc import Callable

from helpers.figures.display import plain, say
from helpers.figures.feedback import listing
from helpers.prose.generation import main_essays, model_essays, on_essays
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


def own_answer(run: Run, answer: Answer) -> None:
    if run.changed():
        tell(answer(run), "Your run's answer.")


def evidence() -> None:
    """What the reference run's findings rest on."""
    main = main_essays(reference())
    others = model_essays(reference()).drop(main.index)
    check = f", with {on_essays(others)} as a check" if len(others) else ""
    say(
        f"*This rests on small open models: {plain(on_essays(main) + check)}. The paper had larger models "
        "and 600 essays, so a small gap that it found can go unseen here.*"
    )
