"""The deployment files, under their own validators. Nothing here starts a container or connects to an address."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import kubernetes_validate
import pytest
from ruamel.yaml import YAML

from passerby_workers.config.load import load_config
from passerby_workers.process.plan import Host, cameras_of, check_host
from support.brokers import DEPLOY
from support.needs import program

UNIT = DEPLOY / "systemd/passerby.service"


def output(name, *arguments, **options):
    return subprocess.check_output([program(name), *arguments], text=True, **options)


def test_systemd_accepts_the_unit_and_rates_it_as_well_confined(tmp_path):
    installed = tmp_path / UNIT.name
    installed.write_text(UNIT.read_text().replace("/opt/passerby/bin", str(Path(sys.executable).parent)))
    assert output("systemd-analyze", "verify", "--recursive-errors=no", installed, stderr=subprocess.STDOUT) == ""
    output("systemd-analyze", "security", "--offline=true", "--threshold=20", UNIT)
    (tmp_path / "etc").mkdir()
    output("systemd-sysusers", "--dry-run", f"--root={tmp_path}", DEPLOY / "systemd/sysusers.conf")
    assert load_config(DEPLOY / "systemd/site.yaml").data_dir == Path("/var/lib/passerby")


def test_the_install_scripts_are_sound_shell():
    output("shellcheck", *(DEPLOY / "offline").glob("*.sh"))


def test_compose_accepts_its_file_and_exposes_only_loopback():
    environment = os.environ | {"GRAFANA_PASSWORD": "marker"}
    model = output("docker-compose", "config", "--format=json", cwd=DEPLOY / "compose", env=environment)
    services = json.loads(model)["services"]
    assert {port["host_ip"] for service in services.values() for port in service["ports"]} == {"127.0.0.1"}
    mounts = [each for name in ("prometheus", "grafana") for each in services[name]["volumes"]]
    assert all(Path(mount["source"]).is_dir() for mount in mounts if mount["type"] == "bind")
    build = services["passerby"]["build"]
    assert re.search(r"^USER [1-9]", Path(build["context"], build["dockerfile"]).read_text(), re.MULTILINE)

    config = load_config(DEPLOY / "compose/site.yaml")
    assert config.web.listen == f"0.0.0.0:{services['passerby']['ports'][0]['target']}"
    (job,) = YAML().load(DEPLOY / "prometheus/prometheus.yml")["scrape_configs"]
    assert job["static_configs"][0]["targets"] == [config.metrics.listen.replace("0.0.0.0", "passerby")]


def manifests(folder):
    built = YAML(typ="safe").load_all(output("kustomize", "build", folder / "kubernetes"))
    return {(each["kind"], each["metadata"]["name"]): each for each in built}


@pytest.mark.filterwarnings("ignore::DeprecationWarning:kubernetes_validate")
def test_the_manifests_fit_the_kubernetes_schema():
    built = manifests(DEPLOY)
    assert {name for kind, name in built if kind == "StatefulSet"} == {"nats", "hub", "edge"}
    for manifest in built.values():
        kubernetes_validate.validate(manifest, "1.30", strict=True)


def test_the_pods_as_written_share_out_the_cameras_at_another_count(tmp_path, monkeypatch):
    for name in ("kubernetes", "nats"):
        shutil.copytree(DEPLOY / name, tmp_path / name)
    settings = tmp_path / "kubernetes/kustomization.yaml"
    settings.write_text(settings.read_text().replace("count: 2", "count: 3"))
    built, shares = manifests(tmp_path), []
    files = {"site": built["ConfigMap", "site"]["data"], "authority": {"ca.crt": ""}}
    for name in ("hub", "edge"):
        pods = built["StatefulSet", name]["spec"]
        (container,) = pods["template"]["spec"]["containers"]
        for mount in container["volumeMounts"]:
            (folder := tmp_path / f"./{mount['mountPath']}").mkdir(parents=True, exist_ok=True)
            for file, text in files.get(mount["name"], {}).items():
                (folder / file).write_text(text)
        for variable in container["env"]:
            monkeypatch.setenv(variable["name"], variable.get("value", "from-a-secret"))
        for ordinal in range(pods["replicas"]):
            _, path, *options = (word.replace("$(POD_NAME)", f"{name}-{ordinal}") for word in container["args"])
            config, host = load_config(tmp_path / f"./{path}"), Host(*options[1::2])
            check_host(config, host)
            shares.append(cameras_of(config, host))
    assert sorted(shares) == [(), ("door",), ("hall",), ("yard",)]
