"""A real Prometheus, and the queries of the shipped dashboards and alerts."""

import json
import re
import subprocess
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

import httpx

from support.brokers import DEPLOY
from support.cameras import free_port, wait_for
from support.needs import program


@contextmanager
def scraping(folder, *metrics_urls):
    """Gives a function from a query to its series that hold a number."""
    port, job = free_port(), {"targets": [urlsplit(url).netloc for url in metrics_urls]}
    config = {
        "global": {"scrape_interval": "1s"},
        "rule_files": [str(DEPLOY / "prometheus/rules.yml")],
        "scrape_configs": [{"job_name": "passerby", "static_configs": [job]}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    command = [program("prometheus"), "--config.file=prometheus.yml", "--storage.tsdb.path=series", "--log.level=error"]
    with (
        subprocess.Popen([*command, f"--web.listen-address=127.0.0.1:{port}"], cwd=folder) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=30) as client,
    ):

        def ready():
            with suppress(httpx.TransportError):
                return client.get("/-/ready").is_success

        def ask(query):
            answer = client.get("/api/v1/query", params={"query": query}).json()
            assert answer["status"] == "success", (query, answer)
            return [series for series in answer["data"]["result"] if series["value"][1] != "NaN"]

        try:
            wait_for(ready, "Prometheus")
            yield ask
        finally:
            server.kill()


def check_dashboard(name, ask):
    """Every query must come to give numbers, with each label that its legend shows."""
    dashboard = json.loads((DEPLOY / "grafana/dashboards" / name).read_text())
    (hosts,) = (each["query"] for each in dashboard["templating"]["list"] if each["name"] == "instance")
    metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", hosts).groups()
    targets = [{"expr": metric, "legendFormat": "{{" + label + "}}"}]
    for target in targets + [target for panel in dashboard["panels"] for target in panel["targets"]]:
        query = target["expr"].replace("$instance", ".*").replace("$__rate_interval", "1m")
        shown = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
        assert all(shown <= series["metric"].keys() for series in wait_for(lambda query=query: ask(query), query)), (
            query
        )
