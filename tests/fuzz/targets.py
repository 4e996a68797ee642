"""Damaged input for each decoder of our own, and the path that it then takes through the product.

A target makes one input from its luck and uses it. It may raise PhasewalkError, and nothing else.
"""

import gzip
import io
import json
import re
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from pythonosc.osc_message import OscMessage

from phasewalk import api, jobs
from phasewalk.compose.methods import partner_use
from phasewalk.daemon.dispatcher import _is_long
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.writer import encode_clips
from phasewalk.formats.wav import encode_wav
from phasewalk.history.export import export_source, piece_of
from phasewalk.history.packing import pack, unpack
from phasewalk.live.build import build_device
from phasewalk.music.clip import Metre
from phasewalk.osc.codec import Packet, decode, numbered
from phasewalk.osc.payloads import job_from, reply_of, request_of, result_from
from phasewalk.osc.port import Port
from phasewalk.osc.protocol import MESSAGES
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset, save_preset
from phasewalk.variation.job import Job
from phasewalk.variation.settings import METHOD
from tests.formats.test_flawed_midi import FLAWED
from tests.formats.test_live_sets import SET
from tests.formats.test_midi import SONG as SONG_FILE
from tests.formats.test_scores import MEI, SONG
from tests.material import BASS, DRUMS, EXAMPLES, MELODY, ordered
from tests.simlive.live import Live, notes_of
from tests.simlive.script import Script

BUSY = replace(
    BASS,
    metres=(Metre(6, 8), Metre(4, 4, 6)),
    tempos=((0, 90), (4, 140)),
    pedal=((0, 2), (4, 5)),
    bends=((8, 9),),
    selection=(0, 2, 3, 5),
)
RACK = replace(DRUMS, pads=((36, "kick"), (45, "tom"), (49, "cymbal")))
ODD_BYTES = b"\0\1\2\x2f\x40\x51\x58\x59\x7f\x80\x90\x99\xb0\xe0\xf0\xf7\xff"
ODD_TEXT = ["", "0", "-1", "3", "7", "1e-9", "0.001", "128", "1e5", "-1e5", "1e99", "nan", "x", "é"]
ODD_JSON = [None, True, -1, 0, 2, 10**30, 0.5, "", "x", "\ud800", [], [-1], [0, 0], [[]], {}]
ABC = """X:1
T:Tune
M:6/8
L:1/8
K:Edor
V:1
A|:"Em"B2 {c}(3BAG F>E|1[EB]3-[EB]2z:|2[M:3/4]^c2 =c2 d2|Z2|]
w:one two three
V:2 clef=bass
z|:E,6|1B,,6:|2[K:G]A,4 x2|G,6 & D6|G,6|]
"""
ABC_SIGNS = [
    *"|:[]()<>{}&!^_=,'/-~\"%\\\n",
    "::",
    "[1",
    "(3",
    "Z99",
    "/0",
    "[L:0/0]",
    "[M:C|]",
    "\nP:A\n",
]
KERN = "**kern\t**kern\n*M2/4\t*M2/4\n*>[A,A]\t*>[A,A]\n*>A\t*>A\n=1\t=1\n4C\t8e\n.\t8f\n4G\t[4g\n"
KERN += "=2\t=2\n2C\t4g]\n.\t4cc\n==\t==\n*-\t*-\n"
built_device = cache(build_device)


def damaged(data, luck):
    data = bytearray(data)
    for _ in range(luck.choice([1, 1, 2, 4, 8])):
        # Headers and meta events come first, and have more to go wrong than notes do.
        at = luck.randrange(min(len(data), luck.choice([24, 100, len(data)])) or 1)
        other = luck.randrange(len(data) or 1)
        patch = luck.choice(
            [luck.randbytes(1), bytes([luck.choice(ODD_BYTES)]), data[other : other + 8], b""]
        )
        data[at : at + luck.choice([0, len(patch), len(patch), 3])] = patch
    return bytes(data)


def settings_from(luck):
    values = {"method": luck.choice(METHOD.choices), "takes": 1, "drafts": 2, "seed": 1}
    extras = [{}, {}, {"bars": 3}, {"raw": True}, {"amount": 0}, {"measures": "1-2"}]
    extras += [{"measures": "1,3"}, {"pads": "hats,38"}, {"song": True, "form": "A:2 B:1 outro:2"}]
    extras += [{name: luck.choice([-1, 0.4, 1])} for name in ("density", "register", "syncopation")]
    return values | luck.choice(extras)


def use_file(path, luck):
    piece, values = luck.choice(api.read_all(path)), settings_from(luck)
    if luck.random() < 0.2:
        json.dumps(api.analyze(piece), allow_nan=False)
    crossed = partner_use(values["method"]) in ("notes", "harmony")
    source, partner = luck.sample([piece, MELODY], 2) if crossed else (piece, None)
    result = api.vary(source, partners=[partner] * crossed, **values)
    saved = api.save(source, result.takes[0], "takes")
    try:
        api.read(saved)
    except PhasewalkError as error:
        raise AssertionError(f"a take cannot be read back: {error}") from None
    saved.unlink()
    if luck.random() < 0.1:
        encode_wav([part.clip for part in result.takes[0].parts], result.roles)


@cache
def midi_files():
    return [*FLAWED.values(), *4 * [encode_clips(c) for c in ([BUSY], [DRUMS], EXAMPLES[:2])]]


def midi(luck):
    Path("x.mid").write_bytes(damaged(luck.choice(midi_files()), luck))
    use_file("x.mid", luck)


def live_set(luck):
    metre = '<Numerator Value="4"/><Denominator Value="4"/>'
    for tag in ("RemoteableTimeSignature", "TimeSignatures", "TimeSignature"):
        metre = f"<{tag}>{metre}</{tag}>"
    text = SET.replace("<Loop>", metre + "<Loop>")
    for _ in range(luck.choice([1, 4, 16])):
        pattern = luck.choice([r'(?<==")[^"]*'] * 5 + [r"<\w+ [^>]*/>"])
        start, end = luck.choice([match.span() for match in re.finditer(pattern, text)])
        text = text[:start] + luck.choice(ODD_TEXT) + text[end:]
    data = text.encode("utf-8")
    ways = [gzip.compress(data)] * 6 + [damaged(data, luck), damaged(gzip.compress(data), luck)]
    Path("x.als").write_bytes(luck.choice(ways))
    use_file("x.als", luck)


def odd_text(text, pattern, words, luck):
    """Some of what the pattern finds becomes one of these words, or another of its finds."""
    for _ in range(luck.choice([1, 2, 4])):
        found = list(re.finditer(pattern, text)) or [re.match("", text)]
        start, end = luck.choice(found).span()
        text = text[:start] + luck.choice([*words, luck.choice(found)[0]]) + text[end:]
    return text


def abc(luck):
    Path("x.abc").write_text(odd_text(ABC, r"\w|\W", ABC_SIGNS + ODD_TEXT, luck), "utf-8")
    use_file("x.abc", luck)


def score(luck):
    name, text = luck.choice([("x.musicxml", SONG), ("x.mei", MEI), ("x.krn", KERN)])
    pattern = r"[^\t\n]+" if text is KERN else r'(?<==")[^"]*|(?<=>)[^<]+|<[\w-]+[^>]*/>'
    Path(name).write_text(odd_text(text, pattern, ODD_TEXT, luck), "utf-8")
    use_file(name, luck)


def form(luck):
    texts = {
        "form": "intro:1 A:2, B:1 outro:1",
        "redo": "2,B",
        "measures": "1,3-4",
        "pads": "hats,38",
    }
    name = luck.choice(sorted(texts))
    texts[name] = odd_text(
        texts[name], r"\w+|\W", [*ODD_TEXT, ":", ",", "-", "²", "٣", "9" * 5000], luck
    )
    names = ("form", "redo") if name in ("form", "redo") else (name,)
    api.vary(DRUMS, song="form" in names, takes=1, drafts=1, seed=1, **{n: texts[n] for n in names})


def comp(luck):
    for name in ("a.mid", "b.mid"):
        data = luck.choice([*midi_files(), SONG_FILE])
        Path(name).write_bytes(damaged(data, luck) if luck.random() < 0.5 else data)
    spans = luck.choices(["a.mid:1", "b.mid:2-3", "a.mid:3-,1", "b.mid:1", "b.mid"], k=3)
    if luck.random() < 0.4:
        signs = [*ODD_TEXT, *":,-*. \\/²٣\0", "9" * 5000, "C:", "corpus:"]
        spans[0] = odd_text(spans[0], r"\w+|\W", signs, luck)
    joined = api.comp(*spans, seam=luck.choice(["split", "shorten", "keep"]))
    saved = api.save_comp(joined, "takes")
    assert api.read(saved).flaws == ()
    saved.unlink()
    if luck.random() < 0.1:
        encode_wav(joined.clips, ["piano"] * len(joined.clips), [BUSY], joined.clips[:1])


def odd_packets(packets, luck):
    """Some numbers at the ends of their ranges, and some messages dropped, doubled or moved."""

    def odd(field):
        ends = [field.low, field.low + 1, field.high, 0, 1, 3, 3840, -3840]
        return min(max(luck.choice(ends), field.low), field.high)

    for _ in range(luck.choice([1, 2, 4])):
        at = luck.randrange(len(packets))
        packet, message = packets[at], MESSAGES[packets[at].name]
        rows, values = [list(row) for row in packet.rows], dict(packet.values)
        if rows:
            column = luck.randrange(len(message.row))
            for row in luck.choice([rows, [luck.choice(rows)]]):
                row[column] = odd(message.row[column])
        for field in luck.sample(message.fields, min(len(message.fields), 1)):
            values[field.name] = odd(field)
        changed = [Packet(packet.name, values, rows)]
        packets[at : at + 1] = luck.choice([changed] * 5 + [[], [packet, luck.choice(packets)]])
    return packets


def request(luck):
    values, header = settings_from(luck), {"token": 1, "port": 2000, "job": 1}
    partners = ((luck.choice([BUSY, DRUMS]),),) * bool(partner_use(values["method"]))
    clips, band = luck.choice([(BUSY,), (RACK,), (MELODY, BUSY)]), luck.choice([(), (RACK, BUSY)])
    job = Job(clips, (0,), partners, values, band=band)
    datagrams = numbered(odd_packets(list(request_of(job)), luck), header)
    with suppress(PhasewalkError):
        decode(damaged(luck.choice(datagrams), luck))
    job = unpack(pack(job_from([decode(datagram) for datagram in datagrams])), Job)
    _is_long(job)
    if job.clips:
        export_source(piece_of(job, None), None, Path("takes")).unlink()
    result = jobs.run(job)
    try:
        reply = [decode(datagram) for datagram in numbered(reply_of(result), header)]
    except PhasewalkError as error:
        if "The daemon takes up to" in str(error):
            raise
        raise AssertionError(f"the reply is out of range: {error}") from None
    api.save(piece_of(job, None), result_from(reply, job).takes[0], "takes").unlink()


@cache
def answered(is_song):
    job = Job((MELODY,), (0,), (), {"takes": 2, "seed": 1, "song": is_song, "form": "A:1 B:1"})
    return job, jobs.run(job)


def reply(luck):
    """What the client makes of an answer."""
    job, result = answered(luck.random() < 0.3)
    datagrams = numbered(odd_packets(list(reply_of(result)), luck), {"token": 1, "job": 1})
    result_from([decode(datagram) for datagram in datagrams], job)


def device(luck):
    """The device may refuse an answer, but it changes no source and Live refuses it nothing."""
    button, (_, result) = luck.choice([("Vary", answered(False)), ("Arrange", answered(True))])
    with closing(Live()) as live, closing(Port()) as silent:
        loaded = live.load(built_device(), Port=silent.number)
        source = live.add_clip(loaded.track, MELODY)
        loaded.press(button)
        live.run_until(lambda: loaded.evaluate("exchange !== null"))
        header = loaded.evaluate("({token: link.token, job: exchange.job})")
        for datagram in numbered(odd_packets(list(reply_of(result)), luck), header):
            message = OscMessage(datagram)
            numbers = message.params
            if luck.random() < 0.03:
                numbers[luck.randrange(len(numbers))] = luck.choice([-2, 200, 2**24, 0.5, "x"])
            loaded.all(Script)[0].receive(0, ["osc", message.address, *numbers])
        # Once it has been heard, the daemon would be waited for.
        loaded.evaluate("exchange && guarded(function () { throw new Refusal('No answer.'); })")
        live.run_until(lambda: not loaded.evaluate("busy"))
        assert (live.console, notes_of(source)) == ([], ordered(MELODY.notes))
        assert "bug" not in loaded.status, loaded.status
        if "seed" not in loaded.status:
            raise PhasewalkError(loaded.status)


@cache
def style_file():
    api.learn([MELODY, DRUMS], "sound", replace=True)
    return (data_folder() / "styles" / "sound.npz").read_bytes()


def style(luck):
    arrays, file = dict(np.load(io.BytesIO(style_file()))), io.BytesIO()
    name = luck.choice(sorted(arrays))
    old = arrays[name]
    arrays[name] = luck.choice(
        [
            *(old * factor for factor in (0, np.int8(-1), np.uint8(100), np.nan, 1.0)),
            *(old.ravel()[:size] for size in (0, 1, -1)),
            *(old.T, old[None], old.astype(complex), np.array("text"), np.array(3)),
        ]
    )
    np.savez(file, **arrays)
    path = data_folder() / "styles" / f"odd{luck.randrange(10**9)}.npz"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(damaged(style_file(), luck) if luck.random() < 0.3 else file.getvalue())
    try:
        assert np.isfinite(api.surprise(BASS, path.stem)).all()
        api.vary(MELODY, method="improvise", style=path.stem, takes=1, seed=1)
    finally:
        path.unlink()


def odd_json(text, luck):
    if luck.random() < 0.3:
        return damaged(text.encode("utf-8"), luck)
    whole = json.loads(text)
    part = luck.choice([whole, *(value for value in whole.values() if isinstance(value, dict))])
    part[luck.choice(sorted(part))] = luck.choice(ODD_JSON + ODD_TEXT)
    return json.dumps(whole).encode("utf-8")


def recipe(luck):
    take = api.vary(BASS, takes=1, drafts=2, seed=1).takes[0]
    Path("r.json").write_bytes(odd_json(take.recipe, luck))
    api.save(BASS, api.rebuild(BASS, "r.json").takes[0], "takes").unlink()


def preset(luck):
    save_preset(data_folder(), "p", {"takes": 1, "scale": "Am", "style": "x"}, replace=True)
    path = data_folder() / "presets" / "p.json"
    path.write_bytes(odd_json(path.read_text(encoding="utf-8"), luck))
    api.vary(BASS, settings=load_preset(data_folder(), "p"), drafts=2)


FILES = (midi, live_set, abc, score, style, recipe, preset)
TARGETS = {target.__name__: target for target in (*FILES, form, comp, request, reply, device)}
