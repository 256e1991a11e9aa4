from collections import deque

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from passerby.messages import Tick
from passerby_workers.transport.reliable import MAX_BATCH, WINDOW, Ack, Inbox, Outbox


def batches(outbox):
    return list(iter(outbox.next_batch, None))


def ticks(count):
    return [Tick(number) for number in range(count)]


class Link(RuleBasedStateMachine):
    """A source, a path that loses and repeats, and a receiver with a store. Any of them dies at any moment."""

    def __init__(self):
        super().__init__()
        self.life, self.said, self.confirmed = 1, [], []
        self.outbox = Outbox("tracker", 10**6)
        self.forth, self.back = deque(), deque()
        self.inbox, self.uncommitted = Inbox({}), []
        self.store, self.cursors = [], {}

    @rule(count=st.integers(1, 70))
    def say(self, count):
        new = [(self.life, len(self.said) + number) for number in range(count)]
        self.said += new
        self.outbox.add(new)

    @rule()
    def send(self):
        self.forth += batches(self.outbox) or [self.outbox.probe()]

    @rule(fate=st.sampled_from(["arrives", "arrives", "lost", "repeated", "overtaken"]))
    def carry(self, fate):
        if self.forth:
            batch = self.forth.popleft()
            if fate in ("arrives", "repeated"):
                self.uncommitted += self.inbox.accept(batch)
            if fate in ("repeated", "overtaken"):
                self.forth.append(batch)

    @rule()
    def commit(self):
        self.store += self.uncommitted
        self.uncommitted, self.cursors = [], dict(self.inbox.cursors)
        self.back += self.inbox.acknowledge()

    @precondition(lambda self: self.back)
    @rule(lost=st.booleans())
    def acknowledge(self, lost):
        ack = self.back.popleft()
        if not lost:
            self.confirmed += self.outbox.acknowledge(ack)

    @rule()
    def kill_relay(self):
        self.forth.clear()
        self.back.clear()

    @rule()
    def kill_receiver(self):
        self.inbox, self.uncommitted = Inbox(self.cursors), []

    @rule()
    def kill_source(self):
        self.life, self.said = self.life + 1, []
        self.outbox = Outbox("tracker", self.life * 10**6)

    @invariant()
    def the_store_holds_a_beginning_of_each_life_in_order(self):
        assert self.store == sorted(set(self.store))
        assert all(
            number == 0 or (life, number - 1) == self.store[at - 1] for at, (life, number) in enumerate(self.store)
        )
        assert set(self.confirmed) <= set(self.store)

    def teardown(self):
        for _ in range(len(self.said) // WINDOW + 4):
            self.send()
            while self.forth:
                self.carry("arrives")
            self.commit()
            while self.back:
                self.acknowledge(lost=False)
        assert not self.outbox
        assert [message for message in self.store if message[0] == self.life] == self.said
        self.the_store_holds_a_beginning_of_each_life_in_order()


TestLink = Link.TestCase
TestLink.settings = settings(max_examples=150, stateful_step_count=40)


def test_a_slow_path_is_never_sent_the_same_work_twice():
    outbox, inbox = Outbox("tracker", 1), Inbox({})
    outbox.add(ticks(2 * WINDOW))
    queued = [*batches(outbox), outbox.probe(), outbox.probe()]
    assert sum(len(batch.messages) for batch in queued) == WINDOW
    for batch in queued:
        inbox.accept(batch)
        outbox.acknowledge(*inbox.acknowledge())
    assert (outbox.resends, len(outbox)) == (0, WINDOW)


def test_one_loss_causes_one_resend():
    outbox, inbox = Outbox("tracker", 1), Inbox({})
    outbox.add(ticks(4 * MAX_BATCH))
    for batch in batches(outbox)[1:]:
        assert not inbox.accept(batch)
        outbox.acknowledge(*inbox.acknowledge())
    assert outbox.resends == 1


def test_a_source_whose_clock_was_set_back_carries_on_above_its_predecessor():
    outbox, inbox = Outbox("tracker", 100), Inbox({"tracker": 9000})
    outbox.add(ticks(3))
    assert not inbox.accept(outbox.next_batch())
    assert outbox.acknowledge(*inbox.acknowledge()) == []
    assert inbox.accept(outbox.next_batch()) == ticks(3)
    assert inbox.acknowledge() == [Ack("tracker", 9003)]
