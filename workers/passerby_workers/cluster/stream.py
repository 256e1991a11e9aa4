"""The site's JetStream stream, as the hub sets it up and reads it. A parcel leaves it when the hub has committed it."""

from contextlib import suppress

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import TimeoutError as NoAnswer
from nats.js import JetStreamContext
from nats.js.api import AckPolicy, ConsumerConfig, DiscardPolicy, RetentionPolicy, StorageType, StreamConfig
from nats.js.errors import NotFoundError

from passerby_workers.cluster.brokers import PATIENCE_S
from passerby_workers.cluster.protocol import stream_age_s, subject
from passerby_workers.config.cluster import Cluster
from passerby_workers.config.retention import Retention

CONSUMER = "hub"
PARCELS = 64
IDLE_S = 2.0


def stream_config(cluster: Cluster, retention: Retention) -> StreamConfig:
    age_s = max(stream_age_s(retention), 1)
    return StreamConfig(
        name=cluster.name,
        subjects=[subject(cluster, "tracks", "*")],
        retention=RetentionPolicy.WORK_QUEUE,
        storage=StorageType.FILE,
        num_replicas=cluster.replicas or (3 if len(cluster.servers) >= 3 else 1),
        max_age=age_s,
        duplicate_window=min(age_s, 120),
        max_bytes=int(cluster.stream_size),
        # A full stream refuses parcels, which then wait in the spools.
        discard=DiscardPolicy.NEW,
    )


class StreamReader:
    """Gives parcels in the stream's order. After any trouble, it starts again from the oldest unacknowledged."""

    def __init__(self, client: Client, config: StreamConfig) -> None:
        self.waiting = 0
        self._streams, self._config, self._name = client.jetstream(timeout=PATIENCE_S), config, config.name or ""
        self._subscription: JetStreamContext.PullSubscription | None = None
        self._delivered: int | None = None

    async def read(self) -> list[Msg]:
        delivered, self._delivered = self._delivered, None
        if delivered is None or self._subscription is None:
            self._subscription, delivered = await self._start(), 0
        try:
            messages = await self._subscription.fetch(PARCELS, IDLE_S)
        except (NoAnswer, TimeoutError):
            messages = []
        if messages:
            numbers = [message.metadata.sequence.consumer for message in messages]
            in_order = numbers == list(range(delivered + 1, delivered + 1 + len(numbers)))
            self.waiting = messages[-1].metadata.num_pending
        else:
            # Silence is also what a deleted stream sounds like, or a delivery that was lost with its broker.
            consumer = await self._subscription.consumer_info()
            in_order = (
                not consumer.delivered or consumer.delivered.consumer_seq - delivered <= self._subscription.pending_msgs
            )
            self.waiting = consumer.num_pending or 0
        if not in_order:
            raise NatsError("a delivery went missing, so the stream is read again")
        self._delivered = delivered + len(messages)
        return messages

    async def _start(self) -> JetStreamContext.PullSubscription:
        if self._subscription:
            await self._subscription.unsubscribe()
            self._subscription = None
        try:
            found = (await self._streams.stream_info(self._name)).config
        except NotFoundError:
            await self._streams.add_stream(self._config)
        else:
            limits = "num_replicas", "max_age", "max_bytes"
            if any(getattr(found, limit) != getattr(self._config, limit) for limit in limits):
                await self._streams.update_stream(self._config)
        # An old consumer would give newer parcels before those that it had handed to a hub that then died.
        with suppress(NotFoundError):
            await self._streams.delete_consumer(self._name, CONSUMER)
        consumer = ConsumerConfig(durable_name=CONSUMER, ack_policy=AckPolicy.EXPLICIT, ack_wait=30)
        await self._streams.add_consumer(self._name, consumer)
        return await self._streams.pull_subscribe_bind(CONSUMER, self._name)
