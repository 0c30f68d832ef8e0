"""From a table of replies to the one table of gaps, and the rule that judges it."""
