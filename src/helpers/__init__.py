"""The code behind biasbook's chapters."""
