"""What a user can choose, a file per stage. Importing these loads no numerical library."""
