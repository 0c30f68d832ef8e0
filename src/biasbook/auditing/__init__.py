"""An audit of any feedback tool: the prompts to send, and the report on its replies."""
