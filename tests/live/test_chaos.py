from benchmarks import chaos
from support.sites import DRAWN


def test_a_short_chaos_run_loses_and_doubles_nothing(tmp_path, shared):
    report = chaos.run(shared / "data", tmp_path, strikes=5, seed=0, settings=DRAWN)
    assert report.faults == []
    assert report.events > 20
    assert {"kill", "freeze", "kill tree"} <= report.strikes.keys()
