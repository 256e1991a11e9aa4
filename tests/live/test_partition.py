from benchmarks import partition


def test_a_killed_broker_a_cut_off_edge_and_a_killed_hub_lose_and_double_nothing(tmp_path):
    report = partition.run(tmp_path, cut_s=12)
    assert report.faults == []
    assert report.counts["spooled"] > 0
    assert report.counts["placed"] == report.counts["late"] >= 2
