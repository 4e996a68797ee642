"""A bad network between one daemon and its clients."""

import random
import threading
from contextlib import contextmanager

from phasewalk.osc.codec import Packet, decode, encode
from phasewalk.osc.port import Port


@contextmanager
def unreliable(daemon_port, rate):
    """Yields a port that stands for the daemon. Each of loss, doubling and delay has this rate."""
    port, luck, stop, clients, late = Port(), random.Random(1), threading.Event(), {}, []

    def relay():
        while not stop.is_set():
            due, late[:] = list(late), []
            if datagram := port.receive(0.02):
                packet = decode(datagram)
                if "port" in packet.values:
                    clients[packet["token"]] = packet["port"]
                    rerouted = Packet(
                        packet.name, {**packet.values, "port": port.number}, packet.rows
                    )
                    delivery = daemon_port, encode(rerouted)
                else:
                    delivery = clients[packet["token"]], datagram
                fate = int(luck.random() / rate)
                due[:0] = [delivery] * {0: 0, 1: 2, 2: 0}.get(fate, 1)
                late.extend([delivery] * (fate == 2))
            for target, data in due:
                port.send(target, [data])

    thread = threading.Thread(target=relay)
    thread.start()
    try:
        yield port.number
    finally:
        stop.set()
        thread.join()
        port.close()
