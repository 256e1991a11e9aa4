from passerby_workers.process import logs


def entry(message="camera offline", **fields):
    return {"level": "warning", "message": message, **fields}


def test_a_flood_becomes_a_few_lines_and_a_count_without_hiding_other_cameras():
    shown, now = [], [0]
    journal = logs.Journal(shown.append, lambda: now[0])
    for _ in range(1000):
        journal.write(entry(camera="door"))
    journal.write(entry(camera="hall"))
    journal.summarise()
    assert [line["camera"] for line in shown] == ["door"] * logs.REPEATS + ["hall"]
    now[0] = logs.PERIOD_S
    journal.summarise()
    journal.write(entry(camera="door"))
    assert [line.get("repeats") for line in shown[logs.REPEATS + 1 :]] == [1000 - logs.REPEATS, None]


def test_lines_that_all_differ_are_limited_too():
    shown = []
    journal = logs.Journal(shown.append)
    for number in range(3 * logs.MAX_KINDS):
        journal.write(entry(f"packet {number} was late"))
    assert len(shown) == logs.MAX_KINDS + logs.REPEATS


def test_text_from_libraries_loses_its_secrets():
    shown = []
    journal = logs.Journal(shown.append)
    journal.hide(["hunter2", ""])
    journal.write(logs.from_worker(b"cannot open rtsp://admin:un/known@192.0.2.1/live?key=hunter2 \xff"))
    journal.write(entry("crashed", traceback="x" * (logs.MAX_FIELD - 3) + "hunter2"))
    assert shown[0]["text"] == "cannot open rtsp://***@192.0.2.1/live?key=*** \ufffd"
    assert "hun" not in str(shown)
