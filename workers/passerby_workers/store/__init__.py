"""The SQLite file: the event log, the visits that follow from it, and the gallery."""
