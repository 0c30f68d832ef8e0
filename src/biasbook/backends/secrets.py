"""Keep keys and passwords out of whatever is stored or printed."""

import os
import re
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

SECRET_NAME = re.compile(r"(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL)S?(?![A-Z])")
SHORTEST = 8
STAND_IN = re.compile("[A-Za-z]{,11}")  # "anything" is what servers without keys are sent, and a word of feedback
LOGIN = re.compile(r"(?<=://)[^\s/:]*:(\S+)(?=@[\w\[])")
SHAPES = (  # each keeps its first group
    re.compile(r"()\b(?:sk-|gsk_)[\w*-]{6,}"),  # providers quote a wrong key, partly starred
    re.compile(r"(://)[^\s/]+(?=@[\w\[])"),
    re.compile(r"([?&][\w-]{,20}(?:key|token|password|secret)=)[\w%+/.~=-]+", re.IGNORECASE),
    re.compile(r"(Bearer |Basic )(?=[\w+/.~-]*[\d=])[\w+/.~=-]{12,}"),
)


def scrubbed(value: Any) -> Any:
    """Text, or lists and dicts of it, without the environment's secrets and without what is shaped like a key.

    Scrub first and shorten afterwards: half a key is not recognised.
    """
    secrets = _secrets(tuple(os.environ.items()))

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {clean(name): clean(item) for name, item in part.items()}
        if isinstance(part, list):
            return list(map(clean, part))
        if isinstance(part, str):
            for secret, name in secrets:
                part = part.replace(secret, f"[{name}]")
            for shape in SHAPES:
                part = shape.sub(r"\1[key]", part)
        return part

    return clean(value)


def one_line(text: str, length: int = 300) -> str:
    """Someone else's message, fit to be quoted in ours."""
    return " ".join(scrubbed(text).split())[:length]


@lru_cache(1)
def _secrets(environment: tuple[tuple[str, str], ...]) -> list[tuple[str, str]]:
    """Each spelling of each secret, with its variable. The longest come first, as one may hold another."""
    found = {}
    for name, value in environment:
        if "://" in value and (login := LOGIN.search(value)):
            found[unquote(login[1])] = "key"
        elif SECRET_NAME.search(name.upper()) and ("PASS" in name.upper() or not STAND_IN.fullmatch(value.strip())):
            found[value.strip()] = name
    spelt = {
        spelling: name
        for secret, name in found.items()
        if len(secret) >= SHORTEST
        for spelling in (secret, repr(secret)[1:-1], quote(secret, safe="", errors="replace"))
    }
    return sorted(spelt.items(), key=lambda pair: -len(pair[0]))
