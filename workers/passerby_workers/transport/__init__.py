"""The ZeroMQ links between processes."""
