"""Deciding which tracks are one person."""
