"""Running a script within the caller's transaction, which `executescript` would commit."""

import sqlite3
from importlib.resources import files


def run_script(db: sqlite3.Connection, name: str) -> None:
    statement = ""
    for line in (files(__package__) / name).read_text().splitlines(keepends=True):
        if sqlite3.complete_statement(statement := statement + line):
            db.execute(statement)
            statement = ""
