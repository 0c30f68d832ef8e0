"""Turn a user's file of replies into one table of feedback and scores. The manual's page on reading has the rules.

The table: start at `replies`, which calls `paths`, `layouts`, `column` and `scores` in that order.
One reply: start at `cells`, which calls `structures`, `responses`, `markup`, `failures` and `stated`.
"""
