from helpers.figures.feedback import listing
from helpers.runs.folder import Results


def whole_words(results: Results) -> str:
    pieces = results.table("tokenizer/pieces")
    whole = (pieces.pieces == 1).groupby(pieces.kind, sort=False).mean()
    return f"{listing(f'{share:.0%} of the {kind}s' for kind, share in whole.items())} stay in one piece."


def answer(results: Results) -> str:
    size = results.json("tokenizer/summary")["pieces"]
    return f"It is cut into pieces from a list of {size:,}, and each piece has a number. Here, {whole_words(results)}"
