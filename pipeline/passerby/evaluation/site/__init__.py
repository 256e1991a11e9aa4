"""A generated site with its truth: three cameras in different light, and people who walk from one to the next."""

from passerby.evaluation.site.scene import CAMERAS, FPS, SIZE, Site, TrueBox

__all__ = ["CAMERAS", "FPS", "SIZE", "Site", "TrueBox"]
