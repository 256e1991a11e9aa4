"""The manual agrees with the product. tests/live/test_manual.py runs its commands and examples."""

import json
import re
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec

import jsonschema
import pytest
import typer
from ruamel.yaml import YAML

from passerby_workers.config.load import parse_config
from passerby_workers.config.schema import config_schema
from support.manual import FENCE, PAGES, ROOT, blocks, commands


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", FENCE.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize("arguments", commands("passerby"), ids=" ".join)
def test_commands_use_options_that_exist(arguments):
    """This needs no server or model, so it never skips."""
    name, *rest = arguments
    command = typer.main.get_command(import_module(f"passerby_workers.cli.{name}").app)
    if hasattr(command, "commands"):
        command = command.commands[rest.pop(0)]
    assert command.make_context(name, rest).args == []


def test_benchmarks_that_are_named_exist():
    modules = {arguments[1] for arguments in commands("python") if arguments[0] == "-m"}
    assert modules
    assert [module for module in modules if not find_spec(module)] == []


def test_config_examples_fit_the_schema():
    examples = [YAML(typ="safe").load(code) for code in blocks("yaml")]
    ours = [example for example in examples if "scrape_configs" not in example]
    assert len(ours) > 5
    for example in ours:
        jsonschema.validate({"cameras": {}} | example, config_schema())


@pytest.mark.parametrize("code", [code for code in blocks("yaml") if "scrape_configs" not in code])
def test_config_examples_load(code, tmp_path):
    cameras = "" if re.search("^cameras:", code, re.M) else "cameras: {}\n"
    assert parse_config(cameras + code, tmp_path / "site.yaml", to_run=False).model_fields_set


def test_the_example_event_fits_the_schema():
    [example] = blocks("json", [ROOT / "docs/events.md"])
    jsonschema.validate(json.loads(example), json.loads((files("passerby_workers") / "events.schema.json").read_text()))
