from collections import Counter, deque
from itertools import count

from passerby.messages import Frame
from passerby_workers.transport.latest import IN_FLIGHT, Ask, Dispatcher

CAMERAS = [f"camera-{number}" for number in range(20)]


def always_ready():
    """Cameras that have a new frame whenever they are asked, and the queue in front of their tracker."""
    times, queue = count(1), deque()
    dispatcher = Dispatcher(
        lambda camera, _: Frame(camera, next(times), 0, None), lambda route, frames: queue.append((route, *frames))
    )
    for camera in CAMERAS:
        dispatcher.assign(camera, b"first")
        dispatcher.ask(Ask(camera, 0, 0, 0))
    return dispatcher, queue


def test_a_slow_tracker_has_few_frames_waiting_and_its_cameras_take_turns_however_often_it_asks():
    dispatcher, queue = always_ready()
    got, turns = dict.fromkeys(CAMERAS, 0), Counter()
    for _ in range(10 * len(CAMERAS)):
        assert len(queue) == IN_FLIGHT
        _, frame = queue.popleft()
        got[frame.camera] = frame.time
        turns[frame.camera] += 1
        for camera in CAMERAS:
            dispatcher.ask(Ask(camera, 0, 0, got[camera]))
    assert turns == dict.fromkeys(CAMERAS, 10)


def test_frames_that_a_dead_tracker_never_took_do_not_hold_up_its_successor():
    dispatcher, queue = always_ready()
    queue.clear()
    dispatcher.assign(CAMERAS[0], b"second")
    dispatcher.ask(Ask(CAMERAS[0], 0, 0, 0))
    assert [(route, frame.camera) for route, frame in queue] == [(b"second", CAMERAS[0])]


def test_removed_cameras_give_up_their_places():
    dispatcher, queue = always_ready()
    queue.clear()
    dispatcher.keep_only(CAMERAS[-1:])
    dispatcher.ask(Ask(CAMERAS[-1], 0, 0, 0))
    assert [frame.camera for _, frame in queue] == CAMERAS[-1:]
