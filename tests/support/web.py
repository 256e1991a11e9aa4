"""Talking to the HTTP API, on a real site or on a server that has only a store behind it."""

import json
from contextlib import contextmanager
from threading import Thread

import cv2
import httpx
import numpy as np

from passerby_workers.config.model import Config
from passerby_workers.web.server import Server
from passerby_workers.web.site import Site

TOKEN, READ_TOKEN = "full-token-5d1c", "read-token-90ab"
WEB = {"listen": "127.0.0.1:0", "token": TOKEN, "read_token": READ_TOKEN}
TOP_LEFT = [[0, 0], [0.5, 0], [0.5, 0.5], [0, 0.5]]
AWKWARD_NAMES = ["<img src=x onerror=alert(1)>", "=1+1", "a/#/+"]


def client(address, token=TOKEN, **options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.Client(base_url=address, headers=headers, timeout=60, trust_env=False, **options)


def address_of(site):
    return site.status()["stages"]["web"]["details"]["address"]


@contextmanager
def serving(data_dir, **web):
    server = Server(Site(Config(cameras={}, data_dir=data_dir, web=WEB | web), data_dir / "site.yaml"))
    thread = Thread(target=server.run)
    thread.start()
    try:
        yield server.address
    finally:
        server.stop()
        thread.join()


def messages(response):
    """The data of each server-sent event."""
    return (json.loads(line.removeprefix("data: ")) for line in response.iter_lines() if line.startswith("data: "))


def black_quarters(jpeg):
    """Which of a picture's top left, top right, bottom left and bottom right are black at their middle."""
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    height, width = picture.shape
    return [bool(picture[y * height // 4, x * width // 4] < 9) for y in (1, 3) for x in (1, 3)]
