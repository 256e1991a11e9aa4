"""The steps from an empty file to each format in turn. The caller holds one transaction around them."""

import sqlite3
from collections.abc import Callable
from functools import partial

from passerby_workers.store.migrations import format_2
from passerby_workers.store.migrations.scripts import run_script

STEPS: list[Callable[[sqlite3.Connection], None]] = [partial(run_script, name="0001.sql"), format_2.migrate]
