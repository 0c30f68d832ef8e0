from helpers.audit.asking_commands import prompts

__all__ = ["prompts"]
