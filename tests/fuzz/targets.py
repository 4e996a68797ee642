"""Damaged input for each decoder of our own, and the path that it then takes through the product.

A target makes one input from its luck and uses it. It may raise PhasewalkError, and nothing else.
"""

import gzip
import io
import json
import re
from contextlib import closing, contextmanager, suppress
from functools import cache
from importlib.resources import files
from itertools import chain
from pathlib import Path

import mido
import msgspec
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
from phasewalk.idioms import own_idioms
from phasewalk.live.build import build_device
from phasewalk.music.clip import Metre, Piece
from phasewalk.osc.codec import Packet, decode, numbered
from phasewalk.osc.payloads import job_from, reply_of, request_of, result_from
from phasewalk.osc.port import Port
from phasewalk.osc.protocol import MESSAGES
from phasewalk.store.home import data_folder
from phasewalk.store.presets import load_preset, save_preset
from phasewalk.store.taste import Count, Taste, record_verdict
from phasewalk.variation.job import Job
from phasewalk.variation.settings import METHOD
from tests.formats.test_flawed_midi import FLAWED
from tests.formats.test_live_sets import SET
from tests.formats.test_midi import SONG as SONG_FILE
from tests.formats.test_scores import MEI, SONG
from tests.fuzz.mutations import ODD_SIGNS, ODD_TEXT, damaged, odd_json, odd_text, odd_words
from tests.material import BASS, CHORDS, DRUMS, EXAMPLES, MELODY, ordered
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
BAND, ROLES = Piece("band", EXAMPLES), ("drums", "bass", "chords", "melody")
QUICK = {"takes": 1, "drafts": 2, "seed": 1}
ODD_TOML = ["true", "[]", "{}", '""', "[0, 0]", "[140, 90]", "inf", "12", "60", "64", '"|"']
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


def settings_from(luck):
    values = {"method": luck.choice(METHOD.choices), **QUICK}
    extras = [{}, {}, {"bars": 3}, {"raw": True}, {"amount": 0}, {"measures": "1-2"}]
    extras += [{"measures": "1,3"}, {"pads": "hats,38"}, {"song": True, "form": "A:2 B:1 outro:2"}]
    extras += [{name: luck.choice([-1, 0.4, 1])} for name in ("density", "register", "syncopation")]
    return values | luck.choice(extras)


def use_takes(source, result):
    """The first is saved, and must be read back."""
    saved = api.save(source, result.takes[0], "takes")
    try:
        api.read(saved)
    except PhasewalkError as error:
        raise AssertionError(f"a take cannot be read back: {error}") from None
    saved.unlink()


@contextmanager
def stored(name, data):
    """A file in the data folder, which the next input does not meet."""
    path = data_folder() / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    try:
        yield path
    finally:
        path.unlink()


def use_file(path, luck):
    piece, values = luck.choice(api.read_all(path)), settings_from(luck)
    if luck.random() < 0.2:
        json.dumps(api.analyze(piece), allow_nan=False)
    crossed = partner_use(values["method"]) in ("notes", "harmony")
    source, partner = luck.sample([piece, MELODY], 2) if crossed else (piece, None)
    result = api.vary(source, partners=[partner] * crossed, **values)
    use_takes(source, result)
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


def abc(luck):
    Path("x.abc").write_text(odd_text(ABC, r"\w|\W", ABC_SIGNS + ODD_TEXT, luck), "utf-8")
    use_file("x.abc", luck)


def score(luck):
    name, text = luck.choice([("x.musicxml", SONG), ("x.mei", MEI), ("x.krn", KERN)])
    pattern = r"[^\t\n]+" if text is KERN else r'(?<==")[^"]*|(?<=>)[^<]+|<[\w-]+[^>]*/>'
    Path(name).write_text(odd_text(text, pattern, ODD_TEXT, luck), "utf-8")
    use_file(name, luck)


def scope(luck):
    name, text = luck.choice([("measures", "1,3-4"), ("pads", "hats,38")])
    use_takes(DRUMS, api.vary(DRUMS, **QUICK, **{name: odd_words(text, [], luck)}))


def form(luck):
    text = luck.choice(["intro:1 A:2, B:1 outro:1", "intro:1(drums) verse:2(-lead,-kick) drop:1"])
    words = ["build", "breakdown", "B", "bass", "hats", "toms", "2", "club", "(bass)", "(-drums)"]
    source = luck.choice([BAND, DRUMS, MELODY])
    use_takes(source, api.arrange(source, form=odd_words(text, words, luck), **QUICK))


def redo(luck):
    text = odd_words(luck.choice(["2,B", "B"]), ["A", "b", "intro", "outro", "1", "4", "5"], luck)
    source = luck.choice([BAND, DRUMS])
    use_takes(source, api.arrange(source, form="intro:1 A:2 B:1 outro:1", redo=text, **QUICK))


def keep(luck):
    words = ["melody", "bass", "lead", "piano", "kick", "1", "4", "5", "drums,chords"]
    text = odd_words(luck.choice(["drums,chords", "melody,2"]), words, luck)
    values = luck.choice([settings_from(luck), {"add": "bass"}, {"song": True, "form": "A:1 B:2"}])
    use_takes(BAND, api.vary(BAND, keep=text, **QUICK | values))


def chords(luck):
    text = luck.choice(["Am F C G", "Dm7 G7 | Cmaj7/E | %", "Bbm7b5, Eb7(#9) - Ab6/9", "E5"])
    words = [*"ACG#bm+o/%|\u266d\xf8", "sus", "add9", "no3", "no5", "13", "alt", " C", " F#dim7"]
    text = odd_text(text, r"\d+|.|$", ODD_SIGNS + 3 * words, luck)
    source = luck.choice([None, None, DRUMS, MELODY, BUSY])
    use_takes(source, api.add(luck.sample(ROLES, 2), source, chords=text, **QUICK))


@cache
def liked_files(source):
    results = (
        api.vary(source, **QUICK),
        api.vary(source, bars=8, **QUICK),
        api.vary(source, method="rotate", raw=True, **QUICK),
        api.add("melody", source, **QUICK),
        api.arrange(source, form="A:2 B:1", **QUICK),
    )
    return [api.save(source, result.takes[0], "liked").read_bytes() for result in results]


def like(luck):
    """The take may be damaged, have an odd recipe, or be of another source."""
    source, other = luck.sample([BAND, BASS, DRUMS], 2)
    data = luck.choice(liked_files(source if luck.random() < 0.8 else other))
    file = mido.MidiFile(file=io.BytesIO(data))
    for message in chain(*file.tracks):
        if message.type == "text" and "{" in message.text and luck.random() < 0.5:
            mark, brace, rest = message.text.partition("{")
            message.text = mark + odd_json(brace + rest, luck).decode("latin-1")
    file.save("like.mid")
    if luck.random() < 0.4:
        Path("like.mid").write_bytes(damaged(data, luck))
    values = luck.choice([{}, {}, settings_from(luck)])
    use_takes(source, api.vary(source, like="like.mid", **QUICK | values))


def idiom(luck):
    """One table of a built-in idiom keeps a single entry, so that a damaged figure is played."""
    feel = luck.choice(sorted(own_idioms()))
    tables = (files("phasewalk.idioms") / f"{feel}.toml").read_text(encoding="utf-8")
    table = luck.choice(re.split(r"\n(?=\[)", tables)).strip()
    role = next((role for role in ROLES if table.startswith(f"[{role}")), luck.choice(ROLES))
    if re.match(r"\[\w+\.", table):
        heading, *entries = table.splitlines()
        table = f"{heading}\n{luck.choice(entries)}"
    text = f'like = "{feel}"\n{table}\n'
    beats = ["....", "----", "-...", "|", "", "AAAA", "tttt", "rrrr", "5555", "b...", "9090", "B"]
    if luck.random() < 0.3:
        text = odd_text(text, r'"[^"]*"|\w+|\W', ODD_SIGNS + ODD_TOML, luck)
    elif luck.random() < 0.5:
        text = odd_text(text, r'(?<=[" ])[\w.-]{3,4}(?=[" ])(?! =)', beats, luck)
    else:
        figure = " ".join(luck.choices(beats, k=luck.choice([1, 1, 2, 4])))
        text = odd_text(text, r'(?<== )("[^"\n]*"|\w+)', [f'"{figure}"'] * 20 + ODD_TOML, luck)
    source = luck.choice([None, BUSY, DRUMS, CHORDS])
    with stored("idioms/odd.toml", text.encode("utf-8")):
        use_takes(source, api.add(role, source, feel=luck.choice(["odd", "odd", "auto"]), **QUICK))


def taste(luck):
    moves = {"drums/ride": Count("ride", 5, 1), "drums/chop": Count("syncopated fill", 0, 4)}
    with stored("taste.json", odd_json(msgspec.json.encode(Taste(moves=moves)).decode(), luck)):
        record_verdict(data_folder(), "drums/fill:tom run", is_kept=luck.random() < 0.5)
        try:
            api.vary(DRUMS, taste="mine", **QUICK)
        except PhasewalkError as error:
            raise AssertionError(f"a taste that was read stops a job: {error}") from None


def comp(luck):
    for name in ("a.mid", "b.mid"):
        data = luck.choice([*midi_files(), SONG_FILE])
        Path(name).write_bytes(damaged(data, luck) if luck.random() < 0.5 else data)
    spans = luck.choices(["a.mid:1", "b.mid:2-3", "a.mid:3-,1", "b.mid:1", "b.mid"], k=3)
    if luck.random() < 0.4:
        spans[0] = odd_words(spans[0], ["*", "\\", "C:", "corpus:"], luck)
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
    data = damaged(style_file(), luck) if luck.random() < 0.3 else file.getvalue()
    with stored(f"styles/odd{luck.randrange(10**9)}.npz", data) as path:
        assert np.isfinite(api.surprise(BASS, path.stem)).all()
        api.vary(MELODY, method="improvise", style=path.stem, takes=1, seed=1)


def recipe(luck):
    take = api.vary(BASS, takes=1, drafts=2, seed=1).takes[0]
    Path("r.json").write_bytes(odd_json(take.recipe, luck))
    api.save(BASS, api.rebuild(BASS, "r.json").takes[0], "takes").unlink()


def preset(luck):
    values = {"takes": 1, "scale": "Am", "amount": 0.3, "keep": "drums", "form": "A:1 B:1"}
    save_preset(data_folder(), "p", values | luck.choice([{}, {"style": "x"}]), replace=True)
    path = data_folder() / "presets" / "p.json"
    path.write_bytes(odd_json(path.read_text(encoding="utf-8"), luck))
    api.vary(BAND, settings=load_preset(data_folder(), "p"), drafts=2)


FILES = (midi, live_set, abc, score, style, recipe, preset, like, idiom, taste)
OPTIONS = (scope, form, redo, keep, chords, comp)
TARGETS = {target.__name__: target for target in (*FILES, *OPTIONS, request, reply, device)}
