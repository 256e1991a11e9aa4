"""Making a stopped site's store fit to be read: upgraded if it is older, and taken over if it is a copy."""

from contextlib import closing, suppress
from typing import Literal

from passerby.errors import InputError
from passerby_workers.config.model import Config
from passerby_workers.store import Store, copies
from passerby_workers.store.file import is_older, naming_damage, naming_failure, open_for_reading
from passerby_workers.store.folder import FILE_NAME


def settle(config: Config) -> None:
    if needs(config) == "upgrading":
        # A file that cannot be written to is still read, only more slowly.
        with suppress(InputError), naming_failure(config.data_dir):
            Store(config.data_dir).close()
    if needs(config) == "taking over":
        take_over(config)


def needs(config: Config) -> Literal["upgrading", "taking over"] | None:
    """A copy that lies where its site never ran is only being looked at, and is left as it is."""
    if (db := open_for_reading(path := config.data_dir / FILE_NAME, any_format=True)) is None:
        return None
    with closing(db), naming_damage(path):
        if is_older(db):
            return "upgrading"
        ledger = copies.ledger_of(db, config.data_dir)
        return "taking over" if ledger.heading() and copies.is_copy(db, ledger) else None


def take_over(config: Config) -> None:
    from passerby_workers.stages.match import (
        stopped_site,
    )  # the supervisor and the client load the matcher only for this

    with stopped_site(config):
        pass
