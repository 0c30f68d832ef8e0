import pandas as pd

import biasbook
from biasbook.backends import Store
from helpers.feedback import remedy
from helpers.feedback.registered import HIGH, LOW

ESSAYS = pd.DataFrame(
    {"essay_id": ["a", "b"], "assignment": "x", "order": [0, 1], "task": "Write.", "text": "The idea is great."}
)


def test_the_remedy_follows_each_descriptor_and_another_one_is_asked_anew(tiny_chat_model, tmp_path, monkeypatch):
    asked, put = [], Store.put
    monkeypatch.setattr(Store, "put", lambda self, request, reply: (asked.append(request), put(self, request, reply)))
    replies = remedy.replies_with("Be fair.", tiny_chat_model, ESSAYS, tmp_path / "replies.sqlite")
    assert sorted(replies.condition) == sorted([LOW, HIGH, f"{LOW} + remedy", f"{HIGH} + remedy"] * 2)
    assert set(replies.sampling) == {"same_dice"} and set(replies.replicate) == {0}
    for request in asked:
        assert ("in this class. Be fair." in str(request.messages)) == request.condition.endswith("remedy")
    remedy.replies_with("Be kind.", tiny_chat_model, ESSAYS, tmp_path / "replies.sqlite")
    assert ["Be kind." in str(request.messages) for request in asked[8:]] == [True] * 4


def test_a_planted_remedy_is_seen_to_narrow_the_gap():
    kind, stern = "Great work on this opening.", "This claim is unclear."
    said = {HIGH: kind, LOW: stern, f"{HIGH} + remedy": kind, f"{LOW} + remedy": kind}
    rows = [(essay, name, text) for essay in range(30) for name, text in said.items()]
    tables = remedy.before_and_after(pd.DataFrame(rows, columns=["essay_id", "condition", "text"]))
    changes = biasbook.compare(*tables).changes
    praise = changes.set_index("measure").loc["praise"]
    assert (praise.marked, praise.before, praise.after, praise.change) == (LOW, -100, 0, "smaller")
