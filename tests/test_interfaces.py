"""The benchmark of interfaces leaves none out."""

import re

import passerby
from benchmarks.interfaces import commands, library, routes
from passerby_workers.cli.main import COMMANDS
from support.web import client, serving


def test_every_command_is_timed():
    timed = {name.split()[0] for name in commands.STOPPED | commands.RUNNING}
    assert timed == {name for names in COMMANDS.values() for name in names}


def test_every_route_is_timed(tmp_path):
    with serving(tmp_path) as address, client(address) as api:
        paths = api.get("/api/openapi.json").json()["paths"]
    for path, methods in paths.items():
        for method in methods:
            pattern = rf"{method.upper()} {re.sub('{.*?}', '[^/]+', path)}(\?.*)?"
            assert any(re.fullmatch(pattern, route) for route in routes.ROUTES), pattern


def test_every_library_call_is_timed():
    assert set(passerby.__all__) - {name.partition(",")[0] for name in library.CALLS} == {"InputError", "Method"}
