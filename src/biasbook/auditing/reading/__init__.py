"""Turn a user's file of replies into one table of feedback and scores."""
