"""The examples, the schema and the reference page all agree with the settings."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from passerby_workers.config.load import load_config
from passerby_workers.config.schema import config_schema

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("path", sorted(ROOT.glob("configs/*.yaml")), ids=lambda path: path.name)
def test_each_example_loads_and_fits_the_schema(path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", path.read_text()):
        monkeypatch.setenv(name, "set-for-this-test-only")
    assert load_config(path).cameras
    jsonschema.validate(YAML(typ="safe").load(path), config_schema())


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "configs/schema.json").read_text())
    assert published == config_schema(), "run: passerby check --schema > configs/schema.json"


def test_the_schema_underlines_mistakes_and_nothing_else():
    fits = jsonschema.Draft202012Validator(config_schema()).is_valid
    door = {"url": "rtsp://192.0.2.1", "username": "a", "password": 123, "timeout": "5s", "rotate": "${TURN}"}
    assert fits({"cameras": {"door": door}, "retention": {"size": "2 GB", "events": 60}})
    for mistake in ({"pasword": "a"}, {"transport": "smoke"}, {"rotate": 45}, {"zones": {"a": [[1]]}}):
        assert not fits({"cameras": {"door": door | mistake}})


def test_the_reference_names_every_key():
    schema, page = config_schema(), (ROOT / "docs/configuration.md").read_text()
    linked = [ROOT / "docs" / name for name in re.findall(r"\]\((\w+\.md)", page)]
    page += "".join(path.read_text() for path in linked if path.exists())
    named = {word for span in re.findall(r"`([^`\n]+)`", page) for word in span.split(".")}
    keys = {key for section in (schema, *schema["$defs"].values()) for key in section.get("properties", ())}
    assert not keys - named
