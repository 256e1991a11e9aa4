from passerby_workers.transport.addresses import Addresses
from support.cameras import wait_for
from support.receivers import Broker, Receiver
from support.sites import DRAWN, Site, drawn_cameras


def test_a_clean_stop_delivers_its_last_events_and_leaves_no_sockets(tmp_path):
    with Broker(tmp_path) as broker, broker.listener() as heard, Receiver() as hook:
        outputs = {"mqtt": {"url": broker.url}, "webhooks": {"crm": {"url": hook.url, "secret": "s"}}}
        config = {"cameras": drawn_cameras("entrance", "hall", "yard", ahead_s=10)} | outputs | DRAWN
        with Site(tmp_path / ("too long for a socket " * 4), config) as site:
            site.wait_for(site.open_tracks, "somebody in view")
            assert site.stop() == 0
            assert not Addresses(site.data_dir).folder.exists()
        assert site.events()[-1]["data"]["reason"] == "stopped"
        assert hook.events() == site.events()
        wait_for(lambda: heard.events() == site.events(), "the broker to pass the events on")
