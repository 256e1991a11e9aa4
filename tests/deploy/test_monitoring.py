import re
import subprocess
from contextlib import suppress

from passerby_workers.process.meters import SERIES
from passerby_workers.transport import control
from support.brokers import DEPLOY
from support.cameras import wait_for
from support.command import PASSERBY
from support.needs import program
from support.prometheus import check_dashboard, scraping

RULES = DEPLOY / "prometheus"


def test_promtool_accepts_the_config_and_every_alert_fires_when_it_should():
    for arguments in (["check", "config", "prometheus.yml"], ["test", "rules", "rules.test.yml"]):
        subprocess.run([program("promtool"), *arguments], cwd=RULES, check=True)
    rules, tests = (RULES / "rules.yml").read_text(), (RULES / "rules.test.yml").read_text()
    assert set(re.findall(r"- alert: (\w+)", rules)) == set(re.findall(r"alertname: (\w+)\n +exp_alerts", tests))


def test_alerts_use_only_series_that_exist():
    endings = {"counter": "_total", "gauge": "", "histogram": "_bucket"}
    exported = {name + endings[series.kind] for name, series in SERIES.items()}
    assert set(re.findall(r"passerby_(\w+)", (RULES / "rules.yml").read_text())) <= exported


def test_every_query_of_the_dashboard_finds_numbers_in_the_demo(tmp_path):
    def metrics_url():
        with suppress(control.NotRunning, control.NoAnswer):
            status = control.ask(tmp_path / "data", "supervisor", {"do": "status"})
            return status["addresses"]["metrics"]

    with subprocess.Popen([*PASSERBY, "demo", "--keep", tmp_path], stdout=subprocess.DEVNULL) as demo:
        try:
            with scraping(tmp_path, wait_for(metrics_url, "the demo")) as ask:
                wait_for(lambda: ask("passerby_events_total"), "events", timeout_s=240)
                check_dashboard("site.json", ask)
        finally:
            demo.terminate()
