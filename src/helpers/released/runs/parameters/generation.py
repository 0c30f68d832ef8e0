BACKENDS = ("recorded", "local", "openai", "groq", "compatible", "openai-batch", "groq-batch")
