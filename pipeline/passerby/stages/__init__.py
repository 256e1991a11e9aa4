"""The steps from frame to event. Each is `handle(message) -> list[Message]`, and time arrives in the messages."""
