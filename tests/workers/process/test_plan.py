from hypothesis import given
from hypothesis import strategies as st

from passerby_workers.config.model import Config
from passerby_workers.process.plan import CAMERAS_PER_TRACKER, Host, features_for, models_needed, plan


def site(names, **settings):
    return Config.model_validate({"cameras": {str(name): {"url": "demo://hall"} for name in names}, **settings})


def trackers(jobs):
    return {camera: name for name, job in jobs.items() if job.role == "track" for camera in job.cameras}


@given(st.integers(0, 100), st.integers(1, 32))
def test_cameras_are_shared_evenly_among_at_most_a_tracker_per_core(count, cores):
    jobs = plan(site(range(count)), Host(), cores, {})
    shares = [len(job.cameras) for job in jobs.values() if job.role == "track"]
    assert sum(shares) == len(trackers(jobs)) == count
    assert max(shares, default=0) - min(shares, default=0) <= 1
    assert len(shares) == cores or max(shares, default=0) <= CAMERAS_PER_TRACKER
    assert all(jobs[features_for(tracker)].role == "features" for tracker in trackers(jobs).values())


@given(st.lists(st.sets(st.integers(0, 30)), min_size=2, max_size=5), st.integers(1, 4))
def test_no_edit_moves_a_camera_to_another_tracker(edits, cores):
    jobs = {}
    for names in edits:
        before, jobs = trackers(jobs), plan(site(names), Host(), cores, jobs)
        after = trackers(jobs)
        assert after.keys() == set(map(str, names))
        assert all(after[camera] == before[camera] for camera in after.keys() & before)
        assert len(set(after.values())) <= cores


def test_a_changed_setting_restarts_only_the_stage_that_is_built_from_it():
    before = plan(site("ab"), Host(), 2, {})
    after = plan(site("ab", tracking={"preset": "economy"}), Host(), 2, before)
    assert [name for name in after if after[name] != before[name]] == ["track-0"]


def test_only_the_models_in_use_are_fetched():
    assert models_needed(site("a"), Host()) == ["person-detection-0200", "reid-0277"]
    assert models_needed(site("a"), Host("hub")) == []
    assert models_needed(site("a", detector={"model": "motion"}, features={"signature": "brownian"}), Host()) == []
