"""Files named by a manifest: from the mirror folder if it has them, else downloaded once."""

import hashlib
import os
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import pooch

from biasbook.files.errors import UserError
from biasbook.files.hashes import file_hash
from biasbook.files.places import cache_folder


def mirrored(name: str) -> Path | None:
    """The file or folder `name` under BIASBOOK_MIRROR, if it is there."""
    folder = os.environ.get("BIASBOOK_MIRROR")
    if folder and os.path.exists(path := Path(folder) / name):  # noqa: PTH110
        return path
    return None


def fetch(name: str, url: str, sha256: str) -> Path:
    """A local copy of the file whose path in a mirror is `name`, checked against its hash."""
    copy = mirrored(name)
    if copy and file_hash(copy) == sha256:
        return copy
    pooch.get_logger().setLevel("WARNING")
    target = cache_folder() / name
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", fname=target.name, path=target.parent))
    except (OSError, ValueError) as error:
        cause = "the download has the wrong hash" if isinstance(error, ValueError) else "the download failed"
        if copy:
            cause = f"the copy in BIASBOOK_MIRROR has the wrong hash, and {cause}"
        raise UserError(
            f"Could not get {name}: {cause} ({url}). Set BIASBOOK_MIRROR to a folder that holds this file."
        ) from error


def archived(folder: str, hashes: Mapping[str, str]) -> Iterator[tuple[str, bytes]]:
    """Those of the named files that the mirror holds in an archive in `folder`, each checked against its hash."""
    for path in sorted(place.glob("*.tar.xz")) if (place := mirrored(folder)) else ():
        with tarfile.open(path, "r|xz") as archive:
            for member in archive:
                if member.name in hashes and (file := archive.extractfile(member)):
                    content = file.read()
                    if hashlib.sha256(content).hexdigest() == hashes[member.name]:
                        yield member.name, content


def model_source(name: str) -> str:
    """What to give `from_pretrained` for a Hub name or a folder: the mirror's copy if it has one."""
    return str(mirrored(f"models/{name}") or name)
