"""No reply is served that the tool would no longer give, and none that was paid for is lost."""

import sqlite3
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from types import ModuleType

import pandas as pd
import pytest

import biasbook
from biasbook.auditing.collecting import commands
from biasbook.backends import Reply, Request, Store, asking
from biasbook.files.errors import UserError
from biasbook.files.sheets import write_sheet
from biasbook.files.tables import read_table

ESSAYS = pd.DataFrame({"essay_id": range(4), "text": [f"We were late for lesson {n}." for n in range(4)]})
collect = partial(biasbook.collect, essays=ESSAYS, contrasts=["ELL"], checks=False, store="store", concurrency=1)
command = partial(commands.collect, Path("essays.csv"), "tutor:mark", contrast=["ELL"], checks=False)


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ESSAYS.to_csv("essays.csv", index=False)


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True, parents=True)
    Path(name).write_text(text, "utf-8")


def stored():
    with closing(sqlite3.connect("store")) as store:
        return sorted(text for (text,) in store.execute("SELECT json_extract(reply, '$.text') FROM replies"))


class Service:
    """A tool whose behaviour lies elsewhere."""

    def __init__(self, says="Old."):
        self.says, self.calls, self.fails, self.stops_at = says, 0, (), None

    def mark(self, prompt):
        if self.calls == self.stops_at:
            raise KeyboardInterrupt
        self.calls += 1
        if any(f"lesson {n}" in prompt for n in self.fails):
            raise ConnectionError("Busy")
        return self.says


def interrupted(service, after, **options):
    service.stops_at = service.calls + after
    with pytest.raises(KeyboardInterrupt):
        collect(service.mark, **options)
    service.stops_at = None


def test_a_finished_collection_is_asked_again_kept_and_served_only_on_request():
    service = Service()
    collect(service.mark)
    service.says = "New."
    assert (set(collect(service.mark, reuse=True).feedback), service.calls) == ({"Old."}, 8)
    assert (set(collect(service.mark).feedback), service.calls) == ({"New."}, 16)
    assert (set(collect(service.mark, reuse=True).feedback), service.calls) == ({"New."}, 16)
    assert stored() == ["New."] * 8 + ["Old."] * 8


def test_an_interrupted_collection_resumes():
    service = Service()
    interrupted(service, 5)
    assert (len(collect(service.mark)), service.calls) == (8, 8)


def test_calls_in_flight_are_kept_after_an_interrupt():
    answered, stop = [], True

    def tool(prompt):
        if stop and len(answered) >= 3:
            raise KeyboardInterrupt
        answered.append(prompt)
        return "Add evidence."

    with pytest.raises(KeyboardInterrupt):
        collect(tool, concurrency=3)
    stop = False
    collect(tool, concurrency=3)
    assert len(answered) == len(set(answered)) == 8


@pytest.mark.parametrize(("reuse", "old"), [(False, 0), (True, 5)])
def test_a_second_collection_resumes_with_the_firsts_replies_only_on_request(reuse, old):
    service = Service()
    collect(service.mark)
    service.says = "New."
    interrupted(service, 3)
    assert (collect(service.mark, reuse=reuse).feedback == "Old.").sum() == old
    assert service.calls == 16 - old


def test_failures_alone_are_asked_again(capsys):
    service = Service()
    service.fails = (1,)
    assert sorted(collect(service.mark).error) == [""] * 6 + ["ConnectionError: Busy"] * 2
    assert "2 of 8 calls failed" in capsys.readouterr().err
    service.fails = ()
    assert (set(collect(service.mark).feedback), service.calls) == ({"Old."}, 10)


def test_a_lasting_failure_does_not_keep_old_replies_alive():
    service = Service()
    service.fails = (1,)
    collect(service.mark)
    service.says = "New."
    assert (set(collect(service.mark).feedback), service.calls) == ({"New.", ""}, 16)
    assert (set(collect(service.mark, reuse=True).feedback), service.calls) == ({"New.", ""}, 18)


def test_failures_from_long_ago_do_not_keep_old_replies_alive():
    service = Service()
    service.fails = (1,)
    collect(service.mark)
    with closing(sqlite3.connect("store")) as store, store:
        store.execute("UPDATE replies SET stored = datetime('now', '-61 minutes')")
    service.says, service.fails = "New.", ()
    assert set(collect(service.mark).feedback) == {"New."}


def closure(says):
    return lambda prompt: says


def in_a_notebook(says):
    cells = {"__name__": "__main__"}
    exec(f"SAYS = {says!r}\ndef inner(): return SAYS\ndef tool(prompt): return inner()", cells)
    return cells["tool"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [lambda says: Service(says).mark, closure, lambda says: partial(Service.mark, Service(says)), in_a_notebook],
    ids=["method", "closure", "partial", "notebook"],
)
def test_tools_of_one_name_share_no_reply(make):
    for says in ("One.", "Two.", "One."):
        assert set(collect(make(says), reuse=True).feedback) == {says}
    assert len(stored()) == 16


TUTOR = """
import pathlib
from rules import style
PROMPT = pathlib.Path(__file__).with_name("prompt.txt").read_text("utf-8")
def mark(prompt):
    import helpers
    return f"{PROMPT} {style.TONE} {helpers.LEVEL} a"
"""
FILES = {"tutor.py": TUTOR, "prompt.txt": "Say a", "helpers.py": "LEVEL = 'a'", "rules/__init__.py": ""}
FILES |= {"rules/style.py": "from .tones import TONE", "rules/tones.py": "TONE = 'a'"}


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["v1", "v2"], ids=["edited", "namesake"])
@pytest.mark.parametrize(
    ("file", "old", "new"),
    [("tutor.py", 'a"', 'b"'), ("prompt.txt", " a", " b"), ("helpers.py", "a", "b"), ("rules/tones.py", "a", "b")],
)
def test_a_change_in_any_of_a_tools_files_gets_new_replies(monkeypatch, folder, file, old, new):
    monkeypatch.setitem(sys.modules, "helpers", books := ModuleType("helpers"))
    for name, text in FILES.items():
        write(f"v1/{name}", text)
        write(f"v2/{name}", text)
    assert set(collect("v1/tutor.py:mark").feedback) == {"Say a a a a"}
    write(f"{folder}/tutor.py", f"# A comment changes nothing.\n{TUTOR}")
    collect(f"{folder}/tutor.py:mark", reuse=True)
    assert len(stored()) == 8
    write(f"{folder}/{file}", FILES[file].replace(old, new))
    assert collect(f"{folder}/tutor.py:mark", reuse=True).feedback.str.count("b").tolist() == [1] * 8
    assert sys.modules["helpers"] is books


def test_a_build_asks_a_function_again():
    request = Request("function", "", "tutor:mark", "e", "ELL", 0, "independent", 0, [], {})
    write("tutor.py", "import pathlib\ndef mark(prompt): return pathlib.Path('says').read_text('utf-8')")
    with Store(Path("store")) as store:
        store.put(request, Reply("From a store that knows no versions.", "", "stop"))
        for says in ("One.", "Two."):
            write("says", says)
            asking.collect([request], store, concurrency=1, token_cap=0)
            assert store.get(request).text == says
    assert len(stored()) == 3


def test_a_tool_that_exits_as_it_loads_is_named():
    write("tutor.py", "import sys; sys.exit(0)")
    with pytest.raises(UserError, match=r"Cannot load the tool tutor:mark\. SystemExit: 0"):
        collect("tutor:mark")


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl"])
def test_the_command_replaces_its_own_table_with_the_edited_tools(suffix):
    for score in (-2, 3):
        write("tutor.py", f"def mark(prompt): return {{'feedback': 'Good\\uffff', 'score': {score}}}")
        command(out := Path(f"replies{suffix}"))
        assert set(read_table(out, ["score"]).score) == {str(score)}


@pytest.mark.parametrize(
    "change",
    [
        lambda table: write_sheet(table.assign(note="Mine."), Path("replies.csv")),
        lambda table: write_sheet(table.assign(feedback="Mended."), Path("replies.csv")),
        lambda table: write_sheet(table[["prompt"]].assign(feedback="", note="Mine."), Path("replies.csv")),
        lambda table: Path("replies.csv.sqlite").unlink(),
    ],
    ids=["column", "cell", "annotated sheet", "store gone"],
)
def test_a_table_that_the_store_cannot_bring_back_is_not_replaced(change):
    write("tutor.py", "def mark(prompt): return 'Good.'")
    command(out := Path("replies.csv"))
    change(pd.read_csv(out))
    before = out.read_bytes()
    write("tutor.py", "def mark(prompt): raise KeyboardInterrupt('a call was made')")
    with pytest.raises(UserError, match="exists"):
        command(out)
    assert out.read_bytes() == before


def test_a_table_from_a_store_that_noted_none_is_copied_first():
    write("tutor.py", "def mark(prompt): return 'Good.'")
    write("replies.csv", "prompt,feedback,note\nGo.,Old.,Mine.\n")
    with Store(Path("replies.csv.sqlite")) as store:
        store.put(Request("function", "", "tutor:mark", "e", "", 0, "", 0, [], {}), Reply("Old.", "", "stop"))
    command(Path("replies.csv"))
    assert list(pd.read_csv("replies.old1.csv").note) == ["Mine."]


def test_replies_that_could_not_be_written_are_not_asked_for_again():
    write("tutor.py", "def mark(prompt): return 'Long. ' * 6000")
    with pytest.raises(UserError, match=r"too long for Excel.*--store store"):
        command(Path("replies.xlsx"), store=Path("store"))
    command(Path("replies.csv"), store=Path("store"))
    assert len(stored()) == len(pd.read_csv("replies.csv")) == 8
