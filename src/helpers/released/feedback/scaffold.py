from helpers.feedback.prompts import quoted

__all__ = ["quoted"]
