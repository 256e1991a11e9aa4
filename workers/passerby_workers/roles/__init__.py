"""A file per kind of process. Wiring only."""
