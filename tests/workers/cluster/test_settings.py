import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from passerby.errors import InputError
from passerby_workers.config.cluster import Cluster
from passerby_workers.config.load import parse_config
from passerby_workers.process.plan import Host, check_host, plan

LOCAL = "nats://127.0.0.1"


def site(tmp_path, cluster):
    cameras = "".join(f"  {name}: {{url: 'demo://{name}'}}\n" for name in ("entrance", "hall", "yard"))
    return parse_config(f"cameras:\n{cameras}cluster: {cluster}\n", tmp_path / "site.yaml")


@pytest.mark.parametrize(
    ("cluster", "cause"),
    [
        ("{servers: 'nats://192.0.2.1', edges: 2, username: a, password: marker}", "needs TLS"),
        ("{servers: 'tls://192.0.2.1', edges: 2}", "needs credentials"),
        ("{servers: ['tls://127.0.0.1', 'tls://192.0.2.1'], edges: 2}", "needs credentials"),
        ("{servers: 'tls://192.0.2.1', edges: 2, username: a, password: ''}", "password"),
        ("{servers: 'tls://a:marker@192.0.2.1', edges: 2}", "belongs in username"),
        ("{servers: '192.0.2.1:4222', edges: 2}", "such as tls://"),
        ("{servers: 'tls://192.0.2.1:port', edges: 2}", "such as tls://"),
        ("{servers: [], edges: 2}", "servers"),
        (f"{{servers: '{LOCAL}', edges: 2, ca_file: site.yaml}}", "not encrypted"),
        (f"{{servers: '{LOCAL}', edges: 0}}", "1 to 1000 edges"),
        (f"{{servers: '{LOCAL}', edges: ['a.>']}}", "ASCII letters"),
        (f"{{servers: '{LOCAL}', edges: {{a: [hall], b: [hall], c: []}}}}", "both a and b"),
        (f"{{servers: '{LOCAL}', edges: {{a: [hal], b: []}}}}", "'hal', which is not under cameras"),
        (f"{{servers: '{LOCAL}', edges: {{a: [hall, yard]}}}}", "'entrance' to no edge"),
    ],
)
def test_a_mistake_is_named(tmp_path, cluster, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        site(tmp_path, cluster)
    assert "marker" not in str(refusal.value)


@pytest.mark.parametrize("edges", ["2", "'2'", "[edge-0, edge-1]", "'edge-0, edge-1'", "{edge-0: [], edge-1: []}"])
def test_edges_are_counted_listed_or_mapped(tmp_path, edges):
    config = site(tmp_path, f"{{servers: 'NATS://LOCALHOST/', edges: {edges}}}")
    assert config.cluster.edges == {"edge-0": (), "edge-1": ()}
    assert config.cluster.servers == ("nats://localhost:4222",)
    assert config.from_revealed(config.reveal()) == config


@given(st.sets(st.text(min_size=1, max_size=4), max_size=60).map(sorted), st.integers(1, 9))
def test_every_camera_has_one_edge_whatever_their_order_and_no_edge_has_over_its_share(cameras, edges):
    cluster = Cluster(servers=LOCAL, edges=edges)
    owners = cluster.share_out(cameras)
    assert owners == cluster.share_out(cameras[::-1])
    assert sorted(owners) == cameras
    assert all(count <= math.ceil(len(cameras) / edges) for count in Counter(owners.values()).values())


def test_one_more_edge_or_camera_moves_few():
    cameras = [f"camera-{number}" for number in range(200)]
    before = Cluster(servers=LOCAL, edges=10).share_out(cameras)
    assert len(before.items() - Cluster(servers=LOCAL, edges=11).share_out(cameras).items()) <= 40
    assert len(before.items() - Cluster(servers=LOCAL, edges=10).share_out([*cameras, "new"]).items()) <= 15


def test_each_host_runs_its_part(tmp_path):
    config = site(tmp_path, f"{{servers: '{LOCAL}', edges: {{north: hall, south: []}}}}")
    hub, north, south, box = (
        plan(config, host, 2, {}) for host in (Host("hub"), Host("edge", "north"), Host("edge", "south"), Host())
    )
    assert hub.keys() == {"downlink", "web", "match"}
    assert north.keys() == {"ingest", "track-0", "features", "uplink"}
    assert (north["ingest"].cameras, south["ingest"].cameras) == (("hall",), ("entrance", "yard"))
    assert not box.keys() & {"uplink", "downlink"}


@pytest.mark.parametrize(
    ("cluster", "host", "cause"),
    [
        ("null", Host("hub"), "needs a `cluster:` section"),
        (f"{{servers: '{LOCAL}', edges: 2}}", Host("edge"), "edge-0, edge-1"),
        (f"{{servers: '{LOCAL}', edges: 2}}", Host("edge", "edge-2"), "edge-0, edge-1"),
        (f"{{servers: '{LOCAL}', edges: 2}}", Host("all", "edge-0"), "with --role edge"),
    ],
)
def test_a_host_that_the_config_has_no_place_for_is_refused(tmp_path, cluster, host, cause):
    with pytest.raises(InputError, match=cause):
        check_host(site(tmp_path, cluster), host)
