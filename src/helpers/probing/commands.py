"""The commands of Part I."""

COMMANDS = ()
