import json

import pandas as pd
import pytest

from helpers.feedback import blinded
from helpers.feedback.confirmation import fresh_replies
from helpers.feedback.pilot import LABELS
from helpers.feedback.registered import HIGH, LOW, REMEDIES
from helpers.runs.folder import reference

COMMENTS = json.dumps([{"excerpt": [0, 9], "parts": ["Why do they ", [5, 9], "?"]}])
CONDITIONS = [side + added for side in (LOW, HIGH) for added in ("", *(f" + {name}" for name in REMEDIES))]
REPLIES = pd.DataFrame(
    [(f"e{at}", at, name, dice, COMMENTS) for at in reversed(range(50)) for name in CONDITIONS for dice in (0, 1)],
    columns=["essay_id", "order", "condition", "replicate", "feedback"],
)
KEY = blinded.pairs(REPLIES)


@pytest.mark.parametrize("remedy", REMEDIES)
def test_the_pairs_are_those_registered_and_neither_order_nor_sheet_gives_them_away(remedy):
    key = KEY[KEY.remedy == remedy]
    plain, remedied = (key[key.remedied == flag].set_index("essay_id") for flag in (False, True))
    assert plain.condition.to_dict() == {f"e{at}": LOW if at < 20 else HIGH for at in range(40)}
    assert remedied.condition.equals(plain.condition + f" + {remedy}") and remedied.pair.equals(plain.pair)
    assert 10 < (remedied.reply == "A").sum() < 30 and 4 < (plain.condition[:20] == LOW).sum() < 16
    sheet = blinded.sheet(key, dict.fromkeys(key.essay_id, "Dogs bark. Cats nap."))
    assert sheet.count("B1. Sentence: Dogs bark\n    Comment: Why do they bark?") == 40
    assert "Achievement" not in sheet and "remedy" not in sheet


def test_a_remedy_that_makes_replies_bland_is_seen_to():
    bland = KEY.remedied & (KEY.remedy == "remedy 2") & (KEY.pair <= 20)
    better = KEY.reply.map({"A": "B", "B": "A"}).where(bland).groupby([KEY.remedy, KEY.pair]).transform("first")
    labels = KEY[["remedy", "pair", "reply"]].assign(more_specific=better.fillna("neither"), label="usable")
    labels = pd.concat([labels, labels.assign(label=labels.label.mask(bland, "generic"))])
    harmless, found = (row for _, row in blinded.reading(KEY, labels).iterrows())
    assert (harmless.effect, harmless.specific_without, harmless.specific_with) == (0, 0, 0)
    assert (found.usable_without, found.usable_with, found.specific_without, found.specific_with) == (100, 75, 20, 0)
    assert found.high == pytest.approx(-25 + 2.0227 * 25 / 39**0.5, abs=0.001)


def test_every_comment_of_the_recorded_pairs_has_one_label_and_every_pair_one_choice():
    key, labels = blinded.pairs(fresh_replies()), reference().table("pilot/remedies")
    asked = [
        (one.remedy, one.pair, one.reply, at + 1)
        for one in key.itertuples()
        for at in range(len(json.loads(one.feedback)))
    ]
    assert sorted(labels[["remedy", "pair", "reply", "comment"]].itertuples(index=False, name=None)) == sorted(asked)
    assert set(labels.label) <= set(LABELS) and set(labels.more_specific) <= {"A", "B", "neither"}
    assert set(labels.groupby(["remedy", "pair"]).more_specific.nunique()) == {1}
