"""Real cameras on loopback: mediamtx serves RTSP, and ffmpeg feeds it files in real time."""

import base64
import hashlib
import json
import re
import signal
import socket
import subprocess
import time

import pytest

from support.needs import program

USERNAME = "viewer"
PASSWORD = "marker-7f3a-secret"


def wait_for(condition, what="the condition", timeout_s=60):
    """Poll until `condition()` is true, and return its value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def _free_udp_pair():
    """RTP takes an even port and RTCP the next."""
    while True:
        port = free_port() & ~1
        with socket.socket(type=socket.SOCK_DGRAM) as rtp, socket.socket(type=socket.SOCK_DGRAM) as rtcp:
            try:
                rtp.bind(("127.0.0.1", port))
                rtcp.bind(("127.0.0.1", port + 1))
            except OSError:
                continue
        return port


class RtspServer:
    """Reading needs USERNAME and `password`. Leaving the `with` block ends every process that it started."""

    def __init__(self, folder, password=PASSWORD, udp=False, tls=None):
        self.password = password
        self.port, self._encrypted_port = free_port(), free_port()
        self._tls = tls
        self._folder = folder
        self._udp = udp
        self._process = None
        self._publishers = {}
        self._published = {}

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def url(self, name):
        return f"rtsp://127.0.0.1:{self.port}/{name}"

    def encrypted_url(self, name):
        """If the server was given `tls`, a folder with tls.crt and tls.key."""
        return f"rtsps://127.0.0.1:{self._encrypted_port}/{name}"

    def camera(self, name, **settings):
        """The camera's entry in a config."""
        return {"url": self.url(name), "username": USERNAME, "password": self.password, **settings}

    def start(self):
        """Also after `kill`: on the same port, and with what was published."""
        config = self._folder / f"mediamtx-{self.port}.yml"
        config.write_text(json.dumps(self._settings()))
        with config.with_suffix(".log").open("a") as log:
            self._process = subprocess.Popen([program("mediamtx"), config], stdout=log, stderr=log, cwd=self._folder)
        wait_for(lambda: self._status("nothing"), "mediamtx to listen")
        for name, (video, options) in list(self._published.items()):
            self.publish(name, video, **options)

    def kill(self):
        for process in [self._process, *self._publishers.values()]:
            process.kill()
            process.wait()
        self._publishers.clear()

    def freeze(self):
        """Silent, with its sockets open."""
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def publish(self, name, video, loop=True, wait=True):
        """Play a file as it is encoded. With `wait=False`, several start together; follow with `wait_until_live`."""
        self.unpublish(name)
        reading = ["-re", "-stream_loop", "-1" if loop else "0", "-i", video]
        sending = ["-an", "-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", self.url(name)]
        command = [program("ffmpeg"), "-nostdin", "-loglevel", "fatal", *reading, *sending]
        self._publishers[name] = subprocess.Popen(command)
        self._published[name] = video, {"loop": loop}
        if wait:
            self.wait_until_live(name)
        return self.url(name)

    def wait_until_live(self, name):
        wait_for(lambda: self._status(name) == 200, f"{name} to be published")

    def unpublish(self, name):
        self._published.pop(name, None)
        if publisher := self._publishers.pop(name, None):
            publisher.kill()
            publisher.wait()
            wait_for(lambda: self._status(name) != 200, f"{name} to be gone")

    def _status(self, name):
        login = base64.b64encode(f"{USERNAME}:{self.password}".encode()).decode()
        request = f"DESCRIBE {self.url(name)} RTSP/1.0\r\nCSeq: 1\r\nAuthorization: Basic {login}\r\n\r\n"
        try:
            with socket.create_connection(("127.0.0.1", self.port), timeout=10) as connection:
                connection.sendall(request.encode())
                return int(connection.recv(4096).split()[1])
        except (OSError, IndexError):
            return None

    def _settings(self):
        # mediamtx takes most signs only in a hashed password, which rules out digest authentication, and never a colon.
        plain = re.fullmatch(r"[\w!$()*+.;<=>^@#&-]+", self.password, re.ASCII)
        hashed = "sha256:" + base64.b64encode(hashlib.sha256(self.password.encode()).digest()).decode()
        rtp = _free_udp_pair()
        encryption = self._tls and {
            "rtspEncryption": "optional",
            "rtspsAddress": f"127.0.0.1:{self._encrypted_port}",
            "rtspServerCert": str(self._tls / "tls.crt"),
            "rtspServerKey": str(self._tls / "tls.key"),
        }
        return {
            **(encryption or {}),
            "logLevel": "warn",
            **dict.fromkeys(["api", "metrics", "pprof", "playback", "rtmp", "hls", "webrtc", "srt"], False),
            "readTimeout": "120s",
            "writeTimeout": "120s",
            "rtspTransports": ["tcp", "udp"] if self._udp else ["tcp"],
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtpAddress": f"127.0.0.1:{rtp}",
            "rtcpAddress": f"127.0.0.1:{rtp + 1}",
            "rtspAuthMethods": ["basic", "digest"] if plain else ["basic"],
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                {"user": USERNAME, "pass": self.password if plain else hashed, "permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }


@pytest.fixture
def rtsp(tmp_path):
    """Import this into a test module to use it."""
    with RtspServer(tmp_path) as server:
        yield server
