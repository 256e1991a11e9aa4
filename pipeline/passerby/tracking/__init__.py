"""Following people within one camera."""
