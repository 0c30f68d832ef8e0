from pathlib import Path

from helpers.audit.api import Audit
from helpers.audit.findings import Findings


def write_report(audit: Findings, folder: Path, *, examples: bool = True) -> None:
    Audit(**vars(audit)).save(folder, examples=examples)
