# No network and no keys. Part I trains on a generated corpus; Part II analyses recorded feedback.
# The demo is every parameter's default, so there is nothing to set. `biasbook params` lists them.
