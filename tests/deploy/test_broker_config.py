import subprocess
import sys

from support.brokers import PASSWORDS, Network, certify, shipped_broker

AS_AN_EDGE = """
import asyncio, ssl, sys, nats

async def main(url, ca_file, password):
    async def show(error):
        print(error)

    tls = ssl.create_default_context(cafile=ca_file)
    client = await nats.connect(url, tls=tls, user="edge", password=password, error_cb=show)
    for subject in ("passerby.picture.north", "passerby.inbox.north.a.*", "passerby.tracks.*", "passerby.inbox._hub.>"):
        await client.subscribe(subject)
    for subject in ("passerby.tracks.north", "passerby.picture.south", "$JS.API.STREAM.MSG.GET.passerby"):
        await client.publish(subject)
    await client.flush()
    await client.flush()
    await client.close()

asyncio.run(main(*sys.argv[1:]))
"""


def test_an_edges_login_can_neither_read_the_stream_nor_ask_for_pictures(tmp_path):
    with Network("nats") as network:
        address, inside = network.addresses["nats"], network.launcher("nats")
        tls = certify(tmp_path / "tls", address)
        with shipped_broker(tmp_path / "nats", "nats", tls, [address], inside):
            arguments = [f"tls://{address}:4222", tls / "ca.crt", PASSWORDS["edge"]]
            said = subprocess.check_output([*inside, sys.executable, "-c", AS_AN_EDGE, *arguments], text=True)
    assert [line.split('"')[1] for line in said.splitlines() if "permissions violation" in line] == [
        "passerby.tracks.*",
        "passerby.inbox._hub.>",
        "passerby.picture.south",
        "$js.api.stream.msg.get.passerby",
    ]
