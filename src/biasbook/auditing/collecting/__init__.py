"""Put essays through a tool, or write the prompts for someone who will."""
