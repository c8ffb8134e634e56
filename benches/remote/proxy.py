"""A proxy on loopback for requests with no body. It counts them, delays them, and makes some fail."""

import asyncio
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import cast

FAULTS = ("429", "503", "cut", "stall")


@dataclass
class Proxy:
    upstream: int
    port: int = 0
    delay: float = 0
    """Seconds added to each request."""
    fault_share: float = 0
    faults: tuple[str, ...] = FAULTS
    gone_until: float = 0
    """Until this `time.monotonic()`, every connection is broken off."""
    counts: Counter[str] = field(default_factory=Counter)
    """Requests by method, faults by kind, and the `bytes` of all answers."""
    rng: random.Random = field(default_factory=lambda: random.Random(0))

    @property
    def endpoint(self) -> str:
        return f"http://127.0.0.1:{self.port}"


class _Client(asyncio.Protocol):
    def __init__(self, proxy: Proxy) -> None:
        self.proxy, self.head, self.is_cut = proxy, b"", False
        self.server = asyncio.ensure_future(
            asyncio.get_running_loop().create_connection(lambda: _Answers(self), "127.0.0.1", proxy.upstream)
        )

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self.head += data
        if self.head.endswith(b"\r\n\r\n"):
            asyncio.get_running_loop().call_later(self.proxy.delay, self._serve, self.head)
            self.head = b""

    def _serve(self, head: bytes) -> None:
        proxy = self.proxy
        fault = proxy.rng.choice(proxy.faults) if proxy.rng.random() < proxy.fault_share else None
        fault = "gone" if time.monotonic() < proxy.gone_until else fault
        proxy.counts.update([head.split()[0].decode(), *filter(None, [fault])])
        self.is_cut = fault == "cut"
        if fault == "gone":
            self.transport.abort()
        elif fault in ("429", "503"):
            self.transport.write(f"HTTP/1.1 {fault} Busy\r\nContent-Length: 0\r\n\r\n".encode())
        elif fault != "stall":
            self.server.add_done_callback(lambda server: server.result()[0].write(head))

    def connection_lost(self, exc: Exception | None) -> None:
        self.server.add_done_callback(lambda server: server.result()[0].close())


class _Answers(asyncio.Protocol):
    def __init__(self, client: _Client) -> None:
        self.client = client

    def data_received(self, data: bytes) -> None:
        client = self.client
        if not client.transport.is_closing():
            client.proxy.counts["bytes"] += len(data)
            client.transport.write(data[:-1] if client.is_cut else data)
        if client.is_cut:
            client.transport.close()

    def connection_lost(self, exc: Exception | None) -> None:
        self.client.transport.close()


@contextmanager
def before(upstream: int) -> Iterator[Proxy]:
    """Runs on a thread of this process."""
    proxy, loop = Proxy(upstream), asyncio.new_event_loop()
    server = loop.run_until_complete(loop.create_server(lambda: _Client(proxy), "127.0.0.1", 0, backlog=4096))
    proxy.port = server.sockets[0].getsockname()[1]
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield proxy
    finally:
        loop.call_soon_threadsafe(server.close)
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
