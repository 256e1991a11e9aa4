"""Region descriptors and the geometry that compares them."""
