"""Print a remedy's blinded pairs, for a model to label: python scripts/blinded_pairs.py "remedy 1"

The sheet holds essays, so keep it out of the book. Its answers go in data/reference/pilot/remedies.csv.
"""

import sys

from helpers.feedback import blinded, confirmation, registered

if len(sys.argv) != 2 or sys.argv[1] not in registered.REMEDIES:
    sys.exit(__doc__)
key = blinded.pairs(confirmation.fresh_replies())
print(blinded.sheet(key[key.remedy == sys.argv[1]], registered.fresh_essays().set_index("essay_id").text.to_dict()))
