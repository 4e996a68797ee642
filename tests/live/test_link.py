"""The device and a daemon that is absent, late, stalled or of another version."""

import socket

from pythonosc.osc_message_builder import build_msg

from phasewalk.daemon.server import Daemon
from phasewalk.osc.codec import Packet, encode
from phasewalk.osc.port import Port
from tests.daemon.stalling import stalled
from tests.daemon.test_jobs import wait_for
from tests.material import MELODY, long_line
from tests.simlive.boxes import UdpReceive
from tests.simlive.live import clips_on


def test_says_so_without_a_daemon_and_connects_when_one_starts(live, amxd, free_port):
    device = live.load(amxd, Port=free_port)
    live.add_clip(device.track, MELODY)
    live.skip(2)
    assert device.status.startswith(f"No daemon on port {free_port}. Run phasewalk doctor")
    device.press("Vary")
    live.skip(4)
    assert device.status.startswith("No daemon")
    with Daemon(free_port, workers=1):
        device.wait_for_link()
        assert device.vary().startswith("4 takes")
    live.skip(8)
    assert device.shows("Link") == "No Daemon"


def test_moves_on_from_a_reply_port_that_is_taken(live, amxd, daemon):
    live.taken_ports = 2
    device = live.load(amxd, Port=daemon.port)
    device.wait_for_link()
    assert live.taken_ports == 0


def test_the_port_control_finds_another_daemon(live, amxd, daemon, free_port):
    device = live.load(amxd, Port=free_port)
    live.reachable.add(daemon.port)
    device.set(Port=daemon.port)
    device.wait_for_link()
    assert device.status.startswith("Select")


def test_stray_datagrams_do_nothing(live, device):
    live.add_clip(live.add_track(), MELODY)
    (receiver,) = device.all(UdpReceive)
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as stranger:
        for address, numbers in [
            ("/vary", []),
            ("/phasewalk/constructor", [1]),
            ("/phasewalk/failed", [0, 1, 65]),
            ("/phasewalk/welcome", [0.5]),
        ]:
            stranger.sendto(build_msg(address, numbers).dgram, ("127.0.0.1", receiver.port))
    live.tick(0.2)
    assert device.status.startswith("Select")
    assert live.api.edits == 0


def test_a_daemon_of_another_version_is_named(live, amxd, free_port):
    device, stand_in = live.load(amxd, Port=free_port), Port()
    token = device.evaluate("link.token")
    welcome = {"token": token, "version": 2, "tuned": 0, "devices": 1, "open": 0, "workers": 1}
    stand_in.send(device.all(UdpReceive)[0].port, [encode(Packet("welcome", welcome))])
    stand_in.close()
    live.run_until(lambda: "different versions" in device.status)


def test_a_stalled_daemon_loses_no_job(live, device, daemon):
    live.add_clip(track := live.add_track(), MELODY)
    with stalled(daemon):
        device.press("Vary")
        live.skip(20)
        assert device.status.startswith("Waiting for the daemon...")
    device.wait()
    live.skip(3)
    assert (device.status[:7], device.shows("Link")) == ("4 takes", "Connected")
    assert len(clips_on(track)) == 5


def test_the_device_gives_up_in_the_end_and_cancels(live, amxd):
    with Daemon(0, workers=1) as daemon:
        device = live.load(amxd, Port=daemon.port, Takes=32)
        device.wait_for_link()
        live.add_clip(device.track, long_line(500))
        with stalled(daemon):
            device.press("Vary")
            live.skip(95)
            assert "phasewalk doctor" in device.status
        wait_for(daemon, lambda jobs: jobs[0].state == "cancelled")


def test_vary_stops_a_slow_job_but_a_double_click_does_not(live, amxd):
    with Daemon(0, workers=1) as daemon:
        device = live.load(amxd, Port=daemon.port, Takes=32)
        device.wait_for_link()
        live.add_clip(device.track, long_line(4000))
        device.press("Vary")
        device.press("Vary")
        live.run_until(lambda: "Press Vary to stop" in device.status)
        live.skip(2)
        assert device.use("Vary").startswith("Stopped")
        live.tick()
        assert len(wait_for(daemon, lambda jobs: jobs[0].state == "cancelled")) == 1
    assert list(clips_on(device.track)) == [0]
