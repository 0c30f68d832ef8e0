"""The look of every figure, and a few kinds of mark."""
