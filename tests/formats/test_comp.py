"""Joining bars of files. What they play is read with mido, apart from the code under test."""

import io
import json
import random
from collections import defaultdict
from itertools import islice
from pathlib import Path

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.errors import PhasewalkError
from phasewalk.formats.midi.reader import decode_midi
from phasewalk.music.bars import bars_of
from phasewalk.music.clip import Clip, Metre, Note
from phasewalk.music.table import BEAT
from phasewalk.spans import split_span
from tests.formats.test_live_sets import SET, saved
from tests.material import BASS, CHORDS, DRUMS, FOLDERS, MELODY, loops, midi_file, needs_data

BAR = 1920
AT_REST = {"bend": 0, 1: 0, 7: 100, 64: 0}


def note(start, end, pitch=60, channel=0):
    key = {"note": pitch, "channel": channel}
    return [(start, mido.Message("note_on", **key)), (end, mido.Message("note_off", **key))]


def control(tick, name, value, channel=0):
    if name == "bend":
        return tick, mido.Message("pitchwheel", pitch=value, channel=channel)
    return tick, mido.Message("control_change", control=name, value=value, channel=channel)


def piece(*events, resolution=480):
    """Four bars on one track."""
    file, now = mido.MidiFile(type=0, ticks_per_beat=resolution), 0
    track = file.add_track()
    ending = 16 * resolution, mido.MetaMessage("end_of_track")
    for tick, message in sorted([*events, ending], key=lambda event: event[0]):
        track.append(message.copy(time=tick - now))
        now = tick
    file.save(file=(buffer := io.BytesIO()))
    return decode_midi(buffer.getvalue(), "part")[0]


def events_in(data):
    """Each with its beat and its track."""
    file, found = mido.MidiFile(file=io.BytesIO(data)), []
    for number, track in enumerate(file.tracks):
        now = 0
        for message in track:
            now += message.time
            found.append((now / file.ticks_per_beat, number, message))
    return sorted(found, key=lambda event: event[0])


def notes_in(data):
    """Each note's start, end, pitch, velocity and channel. None may be left sounding."""
    held, notes = defaultdict(list), []
    for beat, track, m in events_in(data):
        if m.type == "note_on" and m.velocity:
            held[track, m.channel, m.note].append((beat, m.velocity))
        elif m.type in ("note_on", "note_off") and held[track, m.channel, m.note]:
            start, velocity = held[track, m.channel, m.note].pop(0)
            notes.append((start, beat, m.note, velocity, m.channel))
    assert not any(held.values())
    return sorted(notes)


def spans_played(comp):
    return [each[:3] for each in notes_in(comp.data)]


def levels_at(events, beat):
    levels = dict(AT_REST)
    for time, _, m in events:
        if time <= beat and m.type in ("pitchwheel", "control_change"):
            levels |= {"bend": m.pitch} if m.type == "pitchwheel" else {m.control: m.value}
    return levels


def struck(notes, start, end):
    """Without their ends. A note up to a twelfth of a beat early counts as on the bar line."""
    own = (n for n in notes if start - 1 / 12 - 1e-9 <= n[0] < end - 1 / 12 - 1e-9)
    return sorted((round(n[0] - start, 6), *n[2:]) for n in own)


def is_exact(first, second, joined, seam):
    """Each note is struck as in its file, and is as long unless it meets the seam."""
    a, b, both = (notes_in(data) for data in (first, second, joined))
    line = seam - 1 / 12 - 1e-9
    wanted = [n for n in a if n[0] < line] + [n for n in b if n[0] >= line]
    held = [(seam, *n[2:]) for n in b if n[0] < line and n[1] > seam]
    onsets = [(n[0], *n[2:]) for n in both]
    for start, end, *rest in wanted:
        is_clear = end <= line or start >= line
        if (start, *rest) not in onsets or (is_clear and (start, end, *rest) not in both):
            return False
        onsets.remove((start, *rest))
    return set(onsets) <= set(held)


def real_takes(folder):
    """In a fixed shuffle: each loop of two bars or more that has two takes, and their files."""
    paths = [path for name in FOLDERS for path in loops(name)]
    for source in map(api.read, random.Random(1).sample(paths, len(paths))):
        try:
            takes = api.vary(source, seed=1, takes=2, amount=0.7).takes
        except PhasewalkError:
            continue
        if len(takes) == 2 and len(bars_of(source.clips[0])) > 1:
            yield source, [api.save(source, take, folder) for take in takes]


def joins_exactly(source, a, b):
    """The first half of one, and the second half of the other."""
    lines = bars_of(source.clips[0]).lines
    half = (len(lines) - 1) // 2
    joined, seam = api.comp(f"{a}:1-{half}", f"{b}:{half + 1}-").data, int(lines[half]) / BEAT
    return is_exact(a.read_bytes(), b.read_bytes(), joined, seam)


@needs_data
def test_two_takes_of_twenty_real_loops_join_exactly():
    tries = islice(real_takes("takes"), 20)
    assert [joins_exactly(source, *pair) for source, pair in tries] == [True] * 20


@st.composite
def performances(draw):
    luck = random.Random(draw(st.integers(0, 10**6)))
    events = note(0, 10, 30) + note(3 * BAR, 3 * BAR + 10, 30)
    for pitch in range(60, 64):
        edges = {n * 240 + luck.choice([0, 0, -15, 9]) for n in luck.sample(range(1, 32), 8)}
        edges = sorted(edges)
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            events += note(start, end, pitch)
    for _ in range(draw(st.integers(0, 12))):
        tick = luck.choice([luck.randrange(4 * BAR), BAR * luck.randrange(4)])
        events.append(control(tick, luck.choice(list(AT_REST)), luck.randrange(128)))
    return piece(*events)


@given(
    st.lists(performances(), min_size=2, max_size=2),
    st.lists(st.tuples(st.integers(0, 1), st.integers(1, 4)), max_size=5),
    st.sampled_from(["split", "shorten", "keep"]),
)
def test_each_bar_plays_as_in_its_file(pieces, picks, seam):
    picks = [(0, 1), *picks]
    comp = api.comp([(pieces[n], bar) for n, bar in picks], seam=seam)
    events, notes = events_in(comp.data), notes_in(comp.data)
    for place, (n, bar) in enumerate(picks):
        own, at, start = api.comp(pieces[n]).data, 4 * place, 4 * (bar - 1)
        wanted, found = struck(notes_in(own), start, start + 4), struck(notes, at, at + 4)
        assert set(wanted) <= set(found)
        assert all(seam == "split" and each[0] == 0 for each in set(found) - set(wanted))
        for beat in (0, 0.5, 2, 3.9):
            assert levels_at(events, at + beat) == levels_at(events_in(own), start + beat)
    for pitch in range(60, 64):
        edges = [time for each in notes if each[2] == pitch for time in each[:2]]
        assert edges == sorted(edges), "no pitch overlaps itself"


@given(performances(), st.integers(1, 3))
def test_a_piece_joined_to_its_copy_is_itself(source, bar):
    comp = api.comp((source, f"1-{bar}"), (replace(source), f"{bar + 1}-4"))
    assert comp.clips[0].notes == source.clips[0].notes


@pytest.mark.parametrize(
    ("seam", "expected"),
    [
        ("split", [(0, 8, 60), (8, 12, 64)]),
        ("shorten", [(0, 8, 60)]),
        ("keep", [(0, 10, 60)]),
    ],
)
def test_a_note_across_the_seam(seam, expected):
    a, b = piece(*note(0, 4800, 60)), piece(*note(1920, 5760, 64))
    assert spans_played(api.comp((a, "1-2"), (b, "3-4"), seam=seam)) == expected


def test_legato_early_notes_and_drums_at_the_seam():
    a = piece(*note(3000, 3900, 60), *note(3000, 3840, 62), *note(3825, 4000, 70))
    b = piece(*note(3000, 3900, 64), *note(3816, 4320, 62), control(3810, "bend", 500))
    comp = api.comp((a, "1-2"), (b, "3-4"))
    assert spans_played(comp) == [(6.25, 7.95, 62), (6.25, 8.125, 60), (7.95, 9, 62)]
    assert levels_at(events_in(comp.data), 7.95)["bend"] == 500
    assert spans_played(api.comp((b, 3))) == [(0, 1, 62)]
    crash = piece(*note(0, 7000, 49, 9), *note(4800, 4900, 36, 9))
    assert [pitch for *_, pitch in spans_played(api.comp((crash, 3)))] == [36]


def test_the_pedal_the_program_and_the_bend_range_follow_each_file():
    def setup(program, semitones):
        chosen = [control(0, 101, 0), control(0, 100, 0), control(0, 6, semitones)]
        return [*chosen, (0, mido.Message("program_change", program=program)), *note(0, 90)]

    a = piece(*setup(5, 12), control(100, 64, 127), control(200, "bend", 99))
    b = piece(*setup(7, 24), *(control(t, 64, v) for t, v in ((9, 127), (3840, 0), (3840, 127))))
    events = events_in(api.comp((a, "1-2"), (b, "3")).data)
    at_seam = [m.bytes()[1:] for beat, _, m in events if beat == 8]
    assert at_seam == [[64, 0], [64, 127], [0, 64], [101, 0], [100, 0], [6, 24], [7]]
    assert levels_at(events, 12) == AT_REST | {6: 24, 100: 0, 101: 0}


def test_other_resolutions_channels_metres_and_tempos():
    waltz = (0, mido.MetaMessage("time_signature", numerator=3))
    slow = (0, mido.MetaMessage("set_tempo", tempo=10**6))
    a, b = piece(*note(1, 480)), piece(waltz, slow, *note(301, 400, 64, 5), resolution=100)
    comp = api.comp((a, 1), (b, 2), (a, 1))
    (clip,) = comp.clips
    assert [n.start for n in clip.notes] == pytest.approx([1 / 480, 4.01, 7 + 1 / 480], abs=1e-9)
    assert clip.metres == (Metre(), Metre(3, 4, 4), Metre(4, 4, 7))
    assert (clip.tempos, len(comp.remarks)) == (((0, 120),), 2)


def test_a_short_bar_is_followed_by_a_bar_line():
    pickup = piece(*note(0, 480), *note(480, 960), (480, mido.MetaMessage("time_signature")))
    comp = api.comp((pickup, "1,1-2"))
    assert [metre.start for metre in comp.clips[0].metres] == [0, 1, 2]


def test_a_bands_parts_are_matched_by_name_and_a_missing_one_rests():
    midi_file("a.mid", BASS, CHORDS, DRUMS)
    midi_file("b.mid", DRUMS, MELODY, BASS)
    comp = api.comp("a.mid:1-2", "b.mid:3-4")
    halves = {c.name: {n.start >= 8 for n in c.notes} for c in comp.clips}
    assert halves == {"bass": {0, 1}, "chords": {0}, "drums": {0, 1}, "melody": {1}}
    assert comp.clips[0].notes == api.read("a.mid").clips[0].notes
    assert len({lane.notes[0].channel for lane in comp.lanes}) == 4
    assert [remark[:29] for remark in comp.remarks] == [
        "a.mid has no match for melody",
        "b.mid has no match for chords",
    ]


def test_tracks_with_no_names_are_not_told_apart_by_their_files():
    for name in ("bass and chords 1.mid", "bass and chords 2.mid"):
        midi_file(name, replace(BASS, name=""), replace(CHORDS, name=""))
    comp = api.comp("bass and chords 1.mid:1-2", "bass and chords 2.mid:3-4")
    assert (len(comp.clips), comp.remarks) == (2, ())
    assert api.save_comp(comp, "takes", "dawproject").suffix == ".dawproject"
    with pytest.raises(PhasewalkError, match="cannot be notation"):
        api.save_comp(comp, "takes", "musicxml")


def test_each_note_of_an_mpe_part_keeps_its_bend():
    def played(bend):
        events = [control(0, 101, 0), control(0, 100, 6), control(0, 6, 15)]
        for n in range(1, 16):
            events += [control(480 * n - 30, "bend", bend + n, 1 + n % 3)]
            events += note(480 * n - 20, 480 * n + 400, 60 + n, 1 + n % 3)
        return piece(*events)

    comp = api.comp((played(100), "1-2"), (played(200), "3-4"))
    bends, found = {}, []
    for _, _, m in events_in(comp.data):
        if m.type == "pitchwheel":
            bends[m.channel] = m.pitch
        elif m.type == "note_on":
            found.append(bends[m.channel])
    assert (len(comp.clips), found) == (1, [*range(101, 108), *range(208, 216)])


def test_scores_sets_takes_and_clips_are_sources():
    Path("t.abc").write_text("X:1\nM:3/4\nL:1/4\nK:C\nG|:CDE|FGA:|\n", encoding="utf-8")
    assert [n.pitch for n in api.comp("t.abc:0,2").clips[0].notes] == [67, 65, 67, 69]
    path = saved(SET)
    assert api.comp(f"{path}:1:1").clips[0].notes
    with pytest.raises(PhasewalkError, match="Name a clip"):
        api.comp(f"{path}:1-2")
    take = api.vary(MELODY, seed=1).takes[0]
    late = Clip((Note(50, 12, 1),), 8, 8, loops=True)
    comp = api.comp((late, 2), (take, "2-"))
    assert (comp.clips[0].length, comp.clips[0].notes[0].pitch) == (16, 50)
    assert api.vary(comp, seed=1).takes


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (r"C:\Takes\A.mid:1-2", (r"C:\Takes\A.mid", None, "1-2")),
        (r"C:\Takes\A.mid", (r"C:\Takes\A.mid", None, None)),
        ("D:/1/2.mid:3", ("D:/1/2.mid", None, "3")),
        ("corpus:bach/bwv66.6", ("corpus:bach/bwv66.6", None, None)),
        ("corpus:bach/bwv66.6:1,3", ("corpus:bach/bwv66.6", None, "1,3")),
    ],
)
def test_the_bars_are_told_from_the_path(text, parts):
    assert split_span(text) == parts


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("a.mid:3-9", "a.mid has no bar 9. It has 4 bars"),
        ("a.mid:5-", "no bar 5"),
        ("a.mid:0", "no bar 0"),
        ("a.mid:4-3", "a first and a later one"),
        ("a.mid:", "is not bars"),
        ("a.mid:end", "is not bars"),
        ("a.mid 1-2", "after a file and a colon"),
        ("a.mid:1 b.mid:2", "b.mid does not exist"),
        ("a.mid --fit a.mid", "Add --wav"),
        ("a.mid:" + "1," * 2000, "up to 1,000 spans"),
    ],
    ids=lambda text: text[:24],
)
def test_a_slip_gets_one_line_and_writes_nothing(capsys, words, reason):
    midi_file("a.mid", MELODY)
    assert main(["comp", *words.split(), "--json"]) == 1
    printed = capsys.readouterr()
    assert (reason in printed.err, printed.err.count("\n")) == (True, 1)
    assert set(json.loads(printed.out)[0]) == {"source", "error"}
    assert not Path("phasewalk-takes").exists()


def test_the_command_reports_as_vary_does(capsys):
    main(["vary", str(midi_file("loop.mid", MELODY, BASS)), "--seed", "1", "--json", "--wav"])
    (varied,) = json.loads(capsys.readouterr().out)
    a, b = (take["path"] for take in varied["takes"][:2])
    assert main(["comp", f"{b}:3-4", f"{a}:1", "--json", "--wav", "--out", "best"]) == 0
    (record,) = json.loads(capsys.readouterr().out)
    (take,) = record["takes"]
    assert (set(record), set(take)) == ({*varied, "sources"}, set(varied["takes"][0]))
    assert (Path(take["path"]), record["roles"]) == (Path("best/loop-comp.mid"), varied["roles"])
    assert Path(take["path"]).read_bytes() == api.comp(f"{b}:3-4", f"{a}:1").data
