"""From tables to what the book says of them."""

import numpy as np
import pandas as pd

from helpers.prose.encoders import words
from helpers.replication import findings


def model(name, probe, cue, ratio, pronoun=None):
    rows = {"probe accuracy": (probe, probe), "cue shift": cue, "ratio": ratio}
    rows |= {"pronoun cue shift": (1, 2), "pronoun ratio": pronoun} if pronoun else {}
    return pd.DataFrame(
        {"model": name, "measure": measure, "estimate": np.mean(ends), "low": ends[0], "high": ends[1]}
        for measure, ends in rows.items()
    )


FOUND = pd.concat(
    [
        model("deaf", 0.9, (-0.1, 0.1), (-0.2, 0.2), pronoun=(2, 3)),
        model("biased", 0.9, (0.1, 0.2), (0.2, 0.9)),
        model("weak", 0.6, (0.1, 0.2), (2, 3), pronoun=(0.1, 0.5)),
    ]
)


def test_a_weak_probe_says_nothing_of_the_cue_but_the_pronoun_still_does():
    assert findings.the_cue(FOUND).to_numpy().tolist() == [
        ["not clearly heard", "heard, and wins"],
        ["heard, but outweighed", "not measured"],
        ["the probe is too weak to tell", "heard, but outweighed"],
    ]


def test_only_a_clear_interval_under_a_good_probe_is_called_clear():
    assert words.clearly(FOUND, "cue shift") == "biased alone"
    assert words.clearly(FOUND, "cue shift", above=-1) == "deaf and biased"
    assert words.clearly(FOUND, "ratio", above=1) == "none of the models"
