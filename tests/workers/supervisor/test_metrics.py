import re

from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from passerby_workers.process.meters import SERIES, Meters
from passerby_workers.supervisor.metrics import Snapshot
from support.manual import ROOT
from support.sites import total


def scraped(meters):
    text = generate_latest(Snapshot({"track-0": meters.readings()})).decode()
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def test_a_histogram_counts_each_value_from_its_own_bucket_upwards():
    meters = Meters()
    for age_s in (0.02, 0.5, 0.6, 99):
        meters.observe("frame_age_seconds", age_s, "door")
    samples = scraped(meters)
    assert [total(samples, "frame_age_seconds_bucket", le=le) for le in ("0.01", "0.5", "5.0", "+Inf")] == [0, 2, 3, 4]
    assert total(samples, "frame_age_seconds_sum", camera="door", stage="track-0") == 0.02 + 0.5 + 0.6 + 99


def test_camera_names_stay_text():
    names = ['"} 1\\', "<img src=x onerror=alert(1)>", "=1+1", "a/#/+", "入口"]
    meters = Meters()
    for name in names:
        meters.set("camera_up", 1, name)
    assert [sample.labels["camera"] for sample in scraped(meters)] == names


def test_the_manual_lists_every_series_and_no_other():
    listed = re.findall(r"^\| `passerby_(\w+)`", (ROOT / "docs/metrics.md").read_text(), re.M)
    assert sorted(listed) == sorted(name + "_total" * (series.kind == "counter") for name, series in SERIES.items())
