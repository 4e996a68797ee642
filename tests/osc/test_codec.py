import pytest
from hypothesis import given
from pythonosc.osc_message_builder import build_msg

from phasewalk.osc.codec import BadPacket, Packet, decode, encode, numbered
from phasewalk.osc.payloads import job_from, request_of
from phasewalk.osc.protocol import MESSAGES
from phasewalk.variation.job import Job
from phasewalk.variation.recipe import clip_hash
from tests.material import clips


@pytest.mark.parametrize("message", MESSAGES.values(), ids=lambda message: message.name)
@pytest.mark.parametrize("edge", ["low", "high"])
def test_every_message_survives_at_its_limits_even_as_floats(message, edge):
    values = {field.name: getattr(field, edge) for field in message.header + message.fields}
    row = tuple(getattr(field, edge) for field in message.row)
    packet = Packet(message.name, values, [row] * message.most_rows if row else [])
    assert decode(encode(packet)) == packet
    assert len(encode(packet)) <= 1024
    floats = [float(n) for n in (*values.values(), *(n for row in packet.rows for n in row))]
    assert decode(build_msg(f"/phasewalk/{message.name}", floats).dgram) == packet


@pytest.mark.parametrize(
    ("address", "arguments", "words"),
    [
        ("/phasewalk/*", [], "address"),
        ("/phasewalk/hello", [1, 2000], "Send 4 numbers"),
        ("/phasewalk/hello", [1, 80, 1, 0], "port is '80'. Send a whole number from 1024"),
        ("/phasewalk/hello", [1, 2000, "1", 0], "version is '1'"),
        ("/phasewalk/hello", [1, 2000, float("nan"), 0], "version is 'nan'"),
        ("/phasewalk/notes", [1, 2000, 0, 0, 1, 60], "rows of 8"),
        ("/phasewalk/notes", [1, 2000, 0, 0, 1, 128, 0, 1, 1, 0, 0, 0, 0], "pitch is '128'"),
        ("/phasewalk/name", [1, 2000, 0, 0, 1] + [65] * 200, "191 rows at most"),
    ],
)
def test_a_bad_message_names_its_fault(address, arguments, words):
    with pytest.raises(BadPacket, match=words):
        decode(build_msg(address, arguments).dgram)


@given(clips(), clips())
def test_a_job_crosses_with_its_rounded_view_intact(clip, partner):
    job = Job((clip, partner), (1,), ((partner, clip), (clip,)), {"amount": 0.25})
    parts = numbered(request_of(job), {"token": 1, "port": 2000, "job": 1})
    arrived = job_from([decode(part) for part in parts])
    assert (arrived.varied, arrived.values) == ((1,), {"amount": "0.25"})
    for sent, got in zip(
        (job.clips, *job.partners), (arrived.clips, *arrived.partners), strict=True
    ):
        assert list(map(clip_hash, sent)) == list(map(clip_hash, got))
