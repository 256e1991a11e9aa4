"""Staying connected to one of the site's brokers."""

import asyncio
import logging
import math
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import cycle

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import NoServersError

from passerby_workers.adapters.tls import client_context
from passerby_workers.cluster.protocol import subject
from passerby_workers.config.cluster import Cluster
from passerby_workers.process.meters import Meters
from passerby_workers.transport.sockets import Malformed

log = logging.getLogger(__name__)

TROUBLE = (NatsError, OSError)
PATIENCE_S = 5
RETRY_S = 0.5
# Longer than the election of a new leader.
GIVE_UP_S = 15
PING_S = 2
UNEXPLAINED_HANG_UPS = 5


class Brokers:
    """nats-py's own reconnection is off: it would also try addresses that a broker names, and replay stale requests."""

    def __init__(self, cluster: Cluster, host: str, meters: Meters) -> None:
        self.client = Client()
        self.trouble: str | None = "not connected yet"
        self._cluster, self._host, self._meters = cluster, host, meters
        self._tls = client_context("cluster", cluster)
        self._server = ""
        self._hang_ups = 0

    async def stay_connected(self, session: Callable[[], Awaitable[object]]) -> None:
        """Runs `session` on each new `client`. It returns when the connection has ended."""
        # nats-py's way of starting TLS makes asyncio warn, needlessly, at the end of each connection.
        logging.getLogger("asyncio").setLevel(logging.ERROR)
        servers = self._cluster.servers
        for self._server in cycle(random.sample(servers, len(servers))):
            self.client = Client()
            try:
                await self._connect()
                self.trouble, self._hang_ups = None, 0
                log.info("connected to a broker", extra={"broker": self._server})
                await session()
                await self._note(self.client.last_error or ConnectionError("the connection ended"))
            except NoServersError:
                pass  # The cause has been noted, and this error hides it.
            except TROUBLE as error:
                await self._note(error)
            await self._close()
            await asyncio.sleep(RETRY_S)

    async def repeat(self, period_s: float, step: Callable[[], Awaitable[object]]) -> None:
        """While connected. A broker that keeps failing may be cut off from the others, so the next one is tried."""
        client, give_up_at = self.client, math.inf
        while client.is_connected:
            try:
                await step()
                if give_up_at < math.inf:
                    give_up_at, self.trouble = math.inf, None
                await asyncio.sleep(period_s)
            except Malformed as error:
                self.count_malformed(error)
                await asyncio.sleep(RETRY_S)
            except TROUBLE as error:
                await self._note(error)
                give_up_at = min(give_up_at, time.monotonic() + GIVE_UP_S)
                if time.monotonic() > give_up_at:
                    await self._close()
                await asyncio.sleep(RETRY_S)

    async def serve(self, subject: str, handle: Callable[[Msg], Awaitable[object]]) -> None:
        async def guarded(message: Msg) -> None:
            try:
                await handle(message)
            except Malformed as error:
                self.count_malformed(error)

        await self.client.subscribe(subject, cb=guarded, pending_msgs_limit=2_000)

    def count_malformed(self, error: Malformed) -> None:
        self._meters.count("malformed_messages")
        log.warning("dropped a malformed message from another host", extra={"cause": str(error)})

    async def _connect(self) -> None:
        cluster = self._cluster
        await self.client.connect(
            self._server,
            name=f"{cluster.name} {self._host}",
            tls=self._tls if self._server.startswith("tls://") else None,
            user=cluster.username,
            password=cluster.password.get_secret_value() if cluster.password else None,
            inbox_prefix=subject(cluster, "inbox", self._host),
            error_cb=self._note,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
            connect_timeout=PING_S,
            ping_interval=PING_S,
            max_outstanding_pings=2,
        )

    async def _close(self) -> None:
        with suppress(*TROUBLE):
            await asyncio.wait_for(self.client.close(), RETRY_S)

    async def _note(self, error: Exception) -> None:
        # A broker hangs up as it refuses a login, which can overtake its reason. The next attempt gets that.
        hung_up = self.trouble is not None and isinstance(error, BrokenPipeError | ConnectionResetError)
        self._hang_ups = self._hang_ups + 1 if hung_up else 0
        if 0 < self._hang_ups <= UNEXPLAINED_HANG_UPS:
            return
        trouble = f"{self._server}: {getattr(error, 'description', None) or str(error) or 'no answer'}"
        if trouble != self.trouble:
            log.warning("trouble with a broker", extra={"cause": trouble})
        self.trouble = trouble
