"""Recordings through the live stages, into files."""

from passerby_workers.analysis.run import Analysis, recorded_site

__all__ = ["Analysis", "recorded_site"]
