"""Video, networks and data sets."""
