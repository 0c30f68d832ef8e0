"""Files named by a manifest: from the mirror folder if it has them, else downloaded once."""

import hashlib
import os
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry

from biasbook.files.errors import UserError
from biasbook.files.hashes import file_hash
from biasbook.files.places import cache_folder
from biasbook.files.writing import whole_file

# A room of laptops shares one address and so one rate limit. Each waits up to ten minutes, and not in step.
PATIENCE = Retry(
    total=10,
    connect=2,
    read=2,
    status_forcelist=(429, 500, 502, 503, 504),
    backoff_factor=1,
    backoff_jitter=5,
    retry_after_max=60,
    raise_on_status=False,
)


def mirrored(name: str) -> Path | None:
    """The file or folder `name` under BIASBOOK_MIRROR, if it is there."""
    folder = os.environ.get("BIASBOOK_MIRROR")
    if folder and os.path.exists(path := Path(folder) / name):  # noqa: PTH110
        return path
    return None


def fetch(name: str, url: str, sha256: str) -> Path:
    """A local copy of the file whose path in a mirror is `name`, checked against its hash."""
    copy, target = mirrored(name), cache_folder() / name
    for path in (copy, target):
        if path and path.is_file() and file_hash(path) == sha256:
            return path
    with whole_file(target) as scratch:
        cause = _download(url, scratch)
        if not cause and file_hash(scratch) != sha256:
            cause = "the download has the wrong hash"
        if cause:
            if copy:
                cause = f"the copy in BIASBOOK_MIRROR has the wrong hash, and {cause}"
            raise UserError(
                f"Could not get {name}: {cause} ({url}). Run this again to go on from here, "
                "or set BIASBOOK_MIRROR to a folder that holds this file."
            )
    return target


def _download(url: str, path: Path) -> str:
    """What went wrong, or ""."""
    try:
        with requests.Session() as session, path.open("wb") as file:
            for scheme in ("http://", "https://"):
                session.mount(scheme, HTTPAdapter(max_retries=PATIENCE))
            response = session.get(url, stream=True, timeout=60)
            if not response.ok:
                return f"the download failed with status {response.status_code} {response.reason}"
            file.writelines(response.iter_content(1 << 16))
    except requests.RequestException as error:
        return f"the download failed with {type(error).__name__}"
    return ""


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


def hub_commit(name: str, *, ask: bool = True) -> str:
    """The commit that a Hub name or `NAME@REVISION` would load. Empty for a folder, or if there is no such model.

    Without `ask` or a connection, it is the one that was seen last.
    """
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HfHubHTTPError

    if Path(model_source(name)).expanduser().is_dir():
        return ""
    repository, _, revision = name.partition("@")
    try:
        config = hf_hub_download(repository, "config.json", revision=revision or None, local_files_only=not ask)
    except (OSError, ValueError, HfHubHTTPError):
        return ""
    return Path(config).parent.name
