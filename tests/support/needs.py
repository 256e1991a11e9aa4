"""Tests that need something from outside skip for users, and fail in CI."""

import os
import shutil

import pytest


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or missing(f"needs {name} on PATH")
