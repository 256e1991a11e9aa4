from passerby.messages import TrackEnded, TrackStarted
from passerby.tracking.budget import Budget
from passerby.tracking.presets import PRESETS
from support.walkers import Scene, ShadeDetector, Walker, only, play, track_stage


def overloaded(reports):
    budget = Budget(PRESETS["balanced"].pixels_per_s)
    for _ in range(reports):
        budget.report(1.0)
    return budget


def test_effort_falls_under_load_and_comes_back():
    budget = overloaded(40)
    assert 0 < budget.effort < 0.05 and budget.slowed(0.1) > 0.25
    budget.report(0.8)
    assert budget.effort < 0.05
    for _ in range(40):
        budget.report(0.3)
    assert budget.effort == 1 and budget.slowed(0.1) == 0.1


def test_overload_falls_on_the_crowded_camera_and_loses_nobody():
    crowd = [
        Walker([(0, 0.06 + 0.1 * at), (10, 0.16 + 0.1 * at)], at % 4, 0.4 + 0.5 * (at % 2), 0.3) for at in range(8)
    ]
    scenes = {"crowded": Scene(*crowd), "quiet": Scene(Walker([(0, 0.1), (10, 0.9)]))}

    def pixels(budget):
        spent = {}
        for name, scene in scenes.items():
            messages = play(track_stage(detector := ShadeDetector(), budget=budget), scene.frames(10))
            assert len(only(TrackStarted, messages)) == len(scene.walkers) and not only(TrackEnded, messages)
            spent[name] = detector.pixels
        return spent

    free, cut = pixels(overloaded(0)), pixels(overloaded(9))
    assert cut["crowded"] < 0.7 * free["crowded"]
    assert cut["quiet"] > 0.75 * free["quiet"]
    # Even a cut that reaches the quiet camera loses nobody.
    pixels(budget := overloaded(13))
    budget.report(1.0)
    assert budget.served < 0.9
