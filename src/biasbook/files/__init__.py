"""Tables in and out, errors, downloads and progress. It knows nothing of either study."""
