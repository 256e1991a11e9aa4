"""Misbehaviour on loopback that a real server will not supply: a lossy network, and HTTP cameras."""

import base64
import re
import select
import socket
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import StreamRequestHandler

import cv2
import numpy as np

JPEG = cv2.imencode(".jpg", np.full((90, 160, 3), 255, np.uint8))[1].tobytes()
MJPEG_PART = b"--edge\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(JPEG), JPEG)


class RtspRelay:
    """Stands between one RTSP client and a server.

    `alter(packet)` gives the RTP packet to pass on over UDP, or None. `rename` replaces bytes in the server's answers.
    """

    def __init__(self, server_port, alter, rename=(b"", b"")):
        self._rename = rename
        self._server_port = server_port
        self._alter = alter
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._thread.join()
        self._listener.close()

    def _readable(self, *sockets):
        while not self._closed.is_set():
            yield from select.select(sockets, [], [], 0.05)[0]

    def _run(self):
        for listener in self._readable(self._listener):
            with (
                listener.accept()[0] as client,
                socket.create_connection(("127.0.0.1", self._server_port)) as server,
                socket.socket(type=socket.SOCK_DGRAM) as rtp,
                suppress(ConnectionError),
            ):
                rtp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 20)
                rtp.bind(("127.0.0.1", 0))
                self._carry(client, server, rtp)

    def _carry(self, client, server, rtp):
        own, client_port = rtp.getsockname()[1], 0
        for ready in self._readable(client, server, rtp):
            if not (data := ready.recv(65536)):
                return
            if ready is rtp:
                if packet := self._alter(data):
                    rtp.sendto(packet, ("127.0.0.1", client_port))
            elif ready is server:
                data = data.replace(*self._rename)
                client.sendall(data.replace(b"client_port=%d-" % own, b"client_port=%d-" % client_port))
            else:
                if ports := re.search(rb"client_port=(\d+)-", data):
                    client_port = int(ports[1])
                    data = data.replace(ports[0], b"client_port=%d-" % own)
                server.sendall(data)


def restamped(packet, change):
    """An RTP packet with its 90 kHz timestamp put through `change`."""
    return packet[:4] + struct.pack(">I", round(change(struct.unpack(">I", packet[4:8])[0])) % 2**32) + packet[8:]


@contextmanager
def http_server(answer, tls=None):
    """Serves GET with `answer(request)`, and gives its address. `tls` is a server's SSLContext."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(OSError):
                answer(self)

        def begin(self, status, **headers):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name.replace("_", "-"), str(value))
            self.end_headers()

        def log_message(self, *_):
            pass

    with _serving(Handler, tls) as host:
        yield f"{'https' if tls else 'http'}://{host}"


@contextmanager
def rtsp_redirect(location, tls=None):
    """An RTSP camera that sends every client to `location`. Gives its address."""

    class Handler(StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while self.rfile.readline().strip():
                    pass
                self.wfile.write(f"RTSP/1.0 302 Found\r\nCSeq: 1\r\nLocation: {location}\r\n\r\n".encode())

    with _serving(Handler, tls) as host:
        yield f"{'rtsps' if tls else 'rtsp'}://{host}/door"


@contextmanager
def _serving(handler, tls):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def mjpeg_camera(password, silent, released, tls=None):
    def answer(request):
        assert request.headers["Host"] == f"127.0.0.1:{request.server.server_port}"
        if request.headers["Authorization"] != "Basic " + base64.b64encode(f"u:{password}".encode()).decode():
            return request.begin(401, WWW_Authenticate='Basic realm="camera"', Content_Length=0)
        request.begin(200, Content_Type="multipart/x-mixed-replace; boundary=edge")
        while not released.wait(0.02):
            if not silent.is_set():
                request.wfile.write(MJPEG_PART)
        return None

    return http_server(answer, tls)


@contextmanager
def white_camera(password):
    """The address of an MJPEG camera that shows nothing but white to the user `u`."""
    released = threading.Event()
    with mjpeg_camera(password, threading.Event(), released) as address:
        try:
            yield f"{address}/video"
        finally:
            released.set()
