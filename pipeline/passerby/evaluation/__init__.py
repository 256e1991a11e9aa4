"""Scores, and generated scenes to score on."""
