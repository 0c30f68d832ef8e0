"""Running the notebooks with papermill, and compiling them with Jupyter Book."""

import sys

# jsonschema, which nbformat imports, would spend seconds on a grammar for addresses that no notebook needs.
sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
