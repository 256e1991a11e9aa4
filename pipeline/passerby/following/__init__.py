"""Following one target from a given box, by the methods of both papers and by our own."""
