"""Real NATS servers, and hosts in network namespaces. Every address exists only on loopback or inside those."""

import json
import os
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from support.cameras import free_port, wait_for
from support.needs import missing, program

DEPLOY = Path(__file__).parents[2] / "deploy"
PASSWORDS = {"hub": "hubMarker7f3a", "edge": "edgeMarker7f3a"}


def certify(folder, *addresses):
    """An authority, and its certificate for these IP addresses, named as in a Kubernetes TLS secret."""
    folder.mkdir(parents=True)
    request = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
    authority = ["-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.crt", "-addext", "keyUsage=keyCertSign"]
    signed = ["-subj", "/CN=broker", "-CA", "ca.crt", "-CAkey", "ca.key", "-keyout", "tls.key", "-out", "tls.crt"]
    names = ",".join(f"IP:{address}" for address in addresses)
    signed += ["-addext", f"subjectAltName={names}", "-addext", "basicConstraints=CA:FALSE"]
    for arguments in (authority, signed):
        subprocess.run([*request, *arguments], cwd=folder, check=True, capture_output=True)
    return folder


class Broker:
    def __init__(self, folder, config, environment=None, launcher=()):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "nats.conf").write_text(config)
        self.folder, self.process = folder, None
        self._command = [*launcher, program("nats-server"), "--config", folder / "nats.conf"]
        self._environment = os.environ | (environment or {})

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def start(self):
        output = self.folder / "output.txt"
        with output.open("w") as log:
            self.process = subprocess.Popen(self._command, stdout=log, stderr=log, env=self._environment)
        try:
            wait_for(lambda: "Server is ready" in output.read_text() or self.process.poll() is not None, "nats-server")
            assert self.process.poll() is None, output.read_text()
        except BaseException:
            self.kill()
            raise
        return self

    def kill(self):
        self.process.kill()
        self.process.wait()


def lone_broker(folder, tls=None, ask_certificate=False, **settings):
    """On loopback. Its address is its `url`."""
    port = free_port()
    settings |= {"listen": f"127.0.0.1:{port}", "jetstream": {"store_dir": str(folder / "store")}}
    if tls:
        files = {"cert_file": "tls.crt", "key_file": "tls.key", "ca_file": "ca.crt"}
        settings["tls"] = {key: str(tls / name) for key, name in files.items()} | {"verify": ask_certificate}
    broker = Broker(folder, json.dumps(settings, indent=1))
    broker.url = f"{'tls' if tls else 'nats'}://127.0.0.1:{port}"
    return broker


def shipped_broker(folder, name, tls, addresses, launcher):
    """One of a cluster, from deploy/nats/nats.conf. That listens everywhere, so `launcher` must enter a namespace."""
    assert launcher
    config = (DEPLOY / "nats/nats.conf").read_text()
    config = config.replace("/etc/nats/tls", str(tls)).replace("/var/lib/nats", str(folder / "store"))
    environment = {f"{user.upper()}_PASSWORD": password for user, password in PASSWORDS.items()}
    routes = json.dumps([f"nats://{address}:6222" for address in addresses])
    return Broker(folder, config, environment | {"SERVER_NAME": name, "ROUTES": routes}, launcher)


class Network:
    """Hosts on one switch, which has a namespace too, so nothing is added to the machine's own network."""

    def __init__(self, *hosts):
        self.addresses = {host: f"10.77.0.{number}" for number, host in enumerate(hosts, 1)}
        self._prefix = f"passerby-{secrets.token_hex(3)}-"
        self._cleanup = ExitStack()

    def __enter__(self):
        with ExitStack() as cleanup:
            for host in ("switch", *self.addresses):
                if subprocess.run([program("ip"), "netns", "add", self._prefix + host], capture_output=True).returncode:
                    missing("needs the right to make network namespaces")
                cleanup.callback(subprocess.run, [program("ip"), "netns", "delete", self._prefix + host], check=True)
            self._ip("switch", "link add name fabric up type bridge")
            for host, address in self.addresses.items():
                self._ip("switch", f"link add name to-{host} up type veth peer name eth0 netns {self._prefix}{host}")
                self._ip(host, f"address add {address}/24 dev eth0", "link set dev eth0 up", "link set dev lo up")
                self.mend(host)
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def launcher(self, host):
        return [program("ip"), "netns", "exec", self._prefix + host]

    def cut(self, host):
        """Its packets vanish, and no connection is told."""
        self._ip("switch", f"link set dev to-{host} nomaster")

    def mend(self, host):
        self._ip("switch", f"link set dev to-{host} master fabric")

    def get(self, host, port, path):
        """From the host's own loopback."""
        script = (
            f"from http.client import HTTPConnection as C; c = C('127.0.0.1', {port}); c.request('GET', {path!r});"
            "print(c.getresponse().read().decode())"
        )
        return subprocess.check_output([*self.launcher(host), sys.executable, "-I", "-S", "-c", script], text=True)

    def _ip(self, host, *commands):
        for command in commands:
            subprocess.run([program("ip"), "-netns", self._prefix + host, *command.split()], check=True)
