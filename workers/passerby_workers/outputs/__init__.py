"""Sending the event log to other systems, each from a stored cursor."""
