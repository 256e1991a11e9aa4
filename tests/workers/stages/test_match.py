import json
import sqlite3
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from passerby.errors import InputError
from passerby.messages import Passage
from passerby_workers.config.load import load_config
from passerby_workers.stages.match import Matching, request
from support.command import PASSERBY, passerby
from support.log import check_log
from support.passers import BOX, NOW, picture_of, sighted


@pytest.fixture
def config_file(tmp_path):
    (tmp_path / "site.yaml").write_text("cameras: {door: {url: 'demo://entrance'}, hall: {url: 'demo://hall'}}")
    return tmp_path / "site.yaml"


@pytest.fixture
def site(config_file):
    """Forty people have each gone from the door to the hall. Person n has identity n."""
    with Matching(load_config(config_file)) as matching:
        for person in range(1, 41):
            matching.handle(sighted(person, f"d{person}", "door", 20 * person), {"link": 2 * person}, 0)
            matching.handle(sighted(person, f"h{person}", "hall", 20 * person + 8), {"link": 2 * person + 1}, 0)
        yield matching


def stored_bytes(site):
    return b"".join(path.read_bytes() for path in site.config.data_dir.glob("passerby.db*"))


def test_the_gallery_and_the_cursors_survive_a_restart(site):
    site.close()
    with Matching(site.config) as again:
        assert again.cursors == {"link": 81}
        again.handle(sighted(7, "back", "door", 900) + sighted(99, "stranger", "hall", 920), {}, 0)
        assert [again.store.parts(track)[0].identity for track in ("h7", "back", "stranger")] == [7, 7, 41]
        check_log(again.store.events())


def test_a_full_disk_loses_and_doubles_nothing(site):
    batch = [message for n in range(50, 70) for message in sighted(n, f"d{n}", "door", 20 * n)]
    head = site.store.head
    site.store.db.execute("PRAGMA max_page_count = 1")  # as small as the file allows
    with pytest.raises(sqlite3.OperationalError, match="full"):
        site.handle(batch, {"link": 500}, 0)
    assert (site.store.head, site.cursors) == (head, {"link": 81})
    site.store.db.execute("PRAGMA max_page_count = 1000000")
    site.handle(batch, {"link": 500}, 0)
    assert site.store.parts("d50")[0].identity == 41
    check_log(site.store.events())


@pytest.mark.parametrize("unusable", [{"box": None}, {"box": (float("nan"),) * 4}], ids=["to decide", "to store"])
def test_a_message_that_breaks_the_matcher_costs_one_rebuild_and_nothing_else(site, monkeypatch, unusable):
    site.close()
    batch = [message for n in range(50, 70) for message in sighted(n, f"d{n}", "door", 20 * n)]
    batch.insert(100, replace(batch[0], time=batch[100].time, track="unusable", **unusable))
    dropped, rebuilds = [], []
    with Matching(site.config, on_unusable=dropped.append) as again:
        records = again.store.records
        monkeypatch.setattr(again.store, "records", lambda: rebuilds.append(1) or records())
        events = again.handle(batch, {"link": 500}, 0)
        assert (len(dropped), len(rebuilds), again.cursors) == (1, 1, {"link": 500})
        assert [again.store.parts(f"d{n}")[0].identity for n in range(50, 70)] == list(range(41, 61))
        assert events == again.store.events()[-60:]
        check_log(again.store.events())


def test_erasure_leaves_no_byte_of_a_signature_or_a_thumbnail(site):
    def pieces():
        values = [value for (value,) in site.store.db.execute("SELECT value FROM records WHERE kind = 'part'")]
        return {value[at : at + 24] for value in values for at in range(0, len(value) - 24, 24)}

    before = pieces()
    assert picture_of(7) in stored_bytes(site)
    receipt = site.ask({"do": "erase", "identity": 7})
    live = b"".join(value for (value,) in site.store.db.execute("SELECT value FROM records"))
    theirs = [piece for piece in before - pieces() if piece not in live]
    stored = stored_bytes(site)
    assert len(theirs) > 10
    assert not [piece for piece in theirs if piece in stored]
    assert b"<picture of 7>" not in stored
    assert picture_of(8) in stored
    assert (receipt["visits"], receipt["events"], receipt["write_ahead_log_emptied"]) == (2, 6, True)


def test_erasure_redacts_merged_ids_and_keeps_the_sequence(site):
    site.ask({"do": "merge", "identity": 9, "into": 7})
    receipt = site.ask({"do": "erase", "identity": 9})
    events = site.store.events()
    check_log(events)
    assert (receipt["identity"], receipt["merged_identities"], receipt["visits"]) == (7, [9], 4)
    assert [event["type"] for event in events if event.get("subject") in ("7", "9")] == ["passerby.identity.erased"]
    assert not any(f'"{track}"' in json.dumps(events) for track in ("d7", "h7", "d9", "h9"))


def test_an_erased_person_still_in_view_does_not_come_back(site):
    site.handle(sighted(40, "open", "door", 816, ends=False), {}, 0)
    assert site.store.open_tracks() == {"open": 40}
    site.ask({"do": "erase", "identity": 40})
    site.close()
    with Matching(site.config) as again:
        rest = sighted(40, "open", "door", 821)
        again.handle([*rest[1:-1], Passage("door", NOW + 825, "open", BOX, "zone.entered", "till"), rest[-1]], {}, 0)
        assert '"open"' not in json.dumps(again.store.events())
        assert b"<picture of 40>" not in stored_bytes(again)


@pytest.mark.parametrize("ends", [True, False])
def test_an_undecided_track_can_be_erased_too(site, ends):
    started, _, shot, *_, ended = sighted(77, "brief", "door", 900)
    site.handle([started, replace(shot, quality=0.01), *[replace(ended, time=shot.time)] * ends], {}, 0)
    question = {"do": "search", "vector": shot.vector, "recipe": "test", "limit": 1}
    assert [(each["identity"], each["track"]) for each in site.ask(question)["matches"]] == [(None, "brief")]
    receipt = site.ask({"do": "erase_track", "track": "brief"})
    assert (receipt["visits"], receipt["thumbnails"], len(list(site.store.visits()))) == (1, 1, 80)
    assert site.ask(question)["matches"][0]["track"] != "brief"
    assert ("brief" in json.dumps(site.store.events()), picture_of(77) in stored_bytes(site)) == (False, False)
    check_log(site.store.events())


def test_verdicts_give_an_error_rate_per_camera_pair(site):
    for track in ("h1", "h2"):
        site.ask({"do": "confirm", "track": track})
    assert site.ask({"do": "split", "track": "h3"}) == {"identity": 41}
    assert site.store.verdicts() == [{"from": "door", "to": "hall", "judged": 3, "wrong": 1}]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ({"do": "erase", "identity": 10**30}, "no stored visit has identity"),
        ({"do": "merge", "identity": 1, "into": 1}, "itself"),
        ({"do": "confirm", "track": "d1"}, "nothing to confirm"),
        ({"do": "split", "track": "nobody"}, "no stored visit"),
        ({"do": "split", "visit": 10**30}, "no stored visit"),
        ({"do": "erase_track", "track": "d7"}, "shows identity 7"),
        ({"do": "close"}, "cannot do"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_nothing(site, question, cause):
    head = site.store.head
    with pytest.raises(InputError, match=cause):
        site.ask(question)
    assert site.store.head == head


def test_a_visit_that_is_its_identity_s_only_one_cannot_be_split_off(site):
    site.ask({"do": "split", "track": "h3"})
    with pytest.raises(InputError, match="no other"):
        site.ask({"do": "split", "track": "h3"})


def test_a_question_to_a_stopped_site_changes_nothing_and_needs_no_lock(site):
    before = site.store.records(), site.store.last_time
    [link] = request(site.config, {"do": "topology"})["links"]
    assert set(link["between"]) == {"door", "hall"}
    assert (site.store.records(), site.store.last_time) == before


def test_the_commands_work_on_a_stopped_site(site, config_file, tmp_path):
    events = site.store.events()
    site.close()
    assert list(map(json.loads, passerby("events", config_file, "--after", 5).stdout.splitlines())) == events[5:]
    found = json.loads(passerby("visits", config_file, "--identity", 7, "--since", "2h ago", "--format", "json").stdout)
    assert [(visit["camera"], visit["duration_s"]) for visit in found] == [("door", 4), ("hall", 4)]
    with Path("/dev/full").open("w") as full:
        run = subprocess.run([*PASSERBY, "events", config_file], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (1, "passerby: the disk is full, so the output is incomplete\n")
    assert passerby("backup", config_file, tmp_path / "copy.db").stdout.strip() == str(tmp_path / "copy.db")
    assert json.loads(passerby("erase", config_file, 7).stdout)["visits"] == 2
    table = passerby("visits", config_file, "--camera", "hall").stdout.splitlines()
    assert [int(line.split()[0]) for line in table[1:]] == [n for n in range(1, 41) if n != 7]
    for option, value, cause in [("--camera", "hal", "There are: door, hall"), ("--since", "1/2/27", "not a time")]:
        refused = passerby("visits", config_file, option, value)
        assert (refused.returncode, cause in refused.stderr, len(refused.stderr.splitlines())) == (2, True, 1)
