"""What outputs deliver to: a real mosquitto, and a webhook receiver."""

import getpass
import json
import socket
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from support.cameras import free_port, wait_for
from support.needs import program


class Broker:
    """Keeps sessions and retained messages across `stop` and `start`. `settings` apply to a second, guarded port."""

    def __init__(self, folder, *settings):
        self.port, self.guarded_port = free_port(), free_port()
        self.url = f"mqtt://127.0.0.1:{self.port}"
        self._config = folder / "mosquitto.conf"
        self._log = folder / "mosquitto.log"
        lines = [f"user {getpass.getuser()}", "per_listener_settings true", "max_queued_messages 100000"]
        lines += ["persistence true", f"persistence_location {folder}/"]
        lines += [f"listener {self.port} 127.0.0.1", "allow_anonymous true"]
        self._config.write_text("\n".join([*lines, f"listener {self.guarded_port} 127.0.0.1", *settings, ""]))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        with self._log.open("a") as log:
            self._process = subprocess.Popen([program("mosquitto"), "-c", self._config], stdout=log, stderr=log)

        def listening():
            assert self._process.poll() is None, self._log.read_text()
            with socket.socket() as link:
                return link.connect_ex(("127.0.0.1", self.guarded_port)) == 0

        wait_for(listening, "mosquitto")

    def stop(self):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def listener(self, name="listener"):
        """Hears everything, in a session that outlives the broker's restarts."""
        heard, subscribed = Heard(), Event()
        client = Client(CallbackAPIVersion.VERSION2, name, clean_session=False)
        client.on_message = lambda _client, _data, message: heard.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", self.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        try:
            assert subscribed.wait(60)
            yield heard
        finally:
            client.disconnect()
            client.loop_stop()


class Heard(list):
    def events(self):
        return [json.loads(message.payload) for message in self if "/events/" in message.topic]

    def states(self):
        """The last word on each topic that has not been withdrawn."""
        last = {message.topic: message.payload.decode() for message in self if "/events/" not in message.topic}
        return {topic: text for topic, text in last.items() if text}


class Receiver:
    """Answers each post with `status`, or never while that is None. `taken` is the headers and body of each 2xx.

    `refused` gives another status for some types of event, and `headers` go with every answer.
    """

    def __init__(self):
        self.status, self.taken, self.attempts = 204, [], 0
        self.refused, self.headers = {}, {"Location": "/elsewhere"}
        self._closing = Event()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"

            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                status = receiver.refused.get(json.loads(body)["type"].removeprefix("passerby."), receiver.status)
                receiver.attempts += 1
                if status is None:
                    receiver._closing.wait()
                    self.close_connection = True
                    return
                if status < 300:
                    receiver.taken.append((self.headers, body))
                self.send_response(status)
                for header in (receiver.headers | {"Content-Length": "0"}).items():
                    self.send_header(*header)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.handle_error = lambda *_: None  # a sender that is killed resets its connection
        self.url = f"http://127.0.0.1:{self._server.server_port}/hook"

    def __enter__(self):
        Thread(target=self._server.serve_forever, args=(0.02,)).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def events(self):
        return [json.loads(body) for _, body in self.taken]


def without_repeats(events):
    """Delivery is at least once, and a receiver tells repeats by their id."""
    return list({event["id"]: event for event in events}.values())
