"""The parent process: it keeps the planned workers running, and speaks for the site."""
