import bz2
import hashlib
import io
import tarfile

import pandas as pd
import pytest

from biasbook.files.errors import UserError
from biasbook.probing.packs import load_pack
from helpers.pretraining import modern
from helpers.pretraining.corpus import manifest

PAGE = """<p class=NormalNL><span class=oraspr>06.09 </span>Naam (partij): Dat is
<b>&eacute;&eacute;n</b> van de&nbsp;vragen.</p><p class=NormalFR>Dat is niet zo.</p>
<p class=NormalNL style='x'>Ce n'est pas la question.</p><p class=NormalNL>&nbsp;</p>"""


@pytest.mark.parametrize(
    ("kind", "content", "lines"),
    [
        ("chamber", PAGE.encode(), ["Dat is één van de vragen."]),
        ("tatoeba", bz2.compress(b'1\tnld\t"Ja, zei ze.\r\n2\tnld\tNee.\n'), ['"Ja, zei ze.', "Nee."]),
        ("esco", b'preferredLabel,description\nkok,"Koks koken\nsoep."\n', ["Koks koken soep."]),
        ("tokenised", b"Zij ( 1900 ) was arts , zei men .\n\n", ["Zij (1900) was arts, zei men."]),
    ],
)
def test_each_kind_of_file_gives_its_running_text(kind, content, lines):
    assert modern.lines_of(kind, content, "utf-8") == lines


def test_a_report_in_the_mirrors_archive_is_used_only_with_the_right_hash(tmp_path, monkeypatch):
    def refuse(name, *_):
        raise UserError(f"would download {name}")

    monkeypatch.setenv("BIASBOOK_MIRROR", str(tmp_path))
    monkeypatch.setattr(modern, "fetch", refuse)
    (tmp_path / "dutch/more").mkdir(parents=True)
    with tarfile.open(tmp_path / "dutch/more/dekamer.tar.xz", "w:xz") as archive:
        member = tarfile.TarInfo("dekamer/1.html")
        member.size = len(PAGE)
        archive.addfile(member, io.BytesIO(PAGE.encode()))
    row = {"file": member.name, "url": "", "kind": "chamber", "encoding": "cp1252", "title": "one"}
    files = pd.DataFrame([row | {"sha256": hashlib.sha256(PAGE.encode()).hexdigest()}])
    assert list(modern.modern_documents(files)) == [("one", ["Dat is één van de vragen."])]
    with pytest.raises(UserError, match="would download"):
        list(modern.modern_documents(files.assign(sha256="0")))


def test_every_added_file_is_pinned_to_a_commit():
    files = manifest(load_pack("nl"), "-modern")
    assert len(files) == files.title.nunique() == 551
    assert files.url.str.contains("/[0-9a-f]{40}/").all() and files.sha256.str.fullmatch("[0-9a-f]{64}").all()
