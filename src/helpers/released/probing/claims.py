from helpers.probing.probe import WEAK_PROBE
from helpers.replication.claims import claim, judged, paper, template_claims

__all__ = ["WEAK_PROBE", "claim", "judged", "paper", "template_claims"]
