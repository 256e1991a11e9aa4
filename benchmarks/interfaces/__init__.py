"""Every command, HTTP route and library call, on a small input and on one ten times its size."""
