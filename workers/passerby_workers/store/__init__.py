"""The SQLite file: the event log, the visits that follow from it, and the gallery."""

from passerby_workers.store.reader import Reader, Tally, UnknownIdentity, Visit
from passerby_workers.store.writer import InUse, Store

__all__ = ["InUse", "Reader", "Store", "Tally", "UnknownIdentity", "Visit"]
