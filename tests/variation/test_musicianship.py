"""Things that a good player would not do, on loops in many idioms."""

from collections import Counter
from functools import cache
from itertools import combinations, pairwise, product

import pytest
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Clip, Note, Piece
from tests.genres import LOOPS, drummed, figure, pitched
from tests.material import DATA, needs_data, ordered, played_by, some
from tests.promises import check_result
from tools.fitting.takes import edits_for

DRUMS = [name for name, clip in LOOPS.items() if clip.percussion]


@cache
def takes(name):
    return some(take for seed in range(5) for take in api.vary(LOOPS[name], seed=seed).takes)


def played(name):
    return [ordered(take.parts[0].clip.notes) for take in takes(name)]


def hits(notes, *pads):
    return [note.start for note in notes if note.pitch in pads]


@pytest.mark.parametrize("name", LOOPS)
def test_one_press_gives_four_ideas_of_one_or_two_gestures(name):
    result = api.vary(LOOPS[name], seed=11)
    check_result([LOOPS[name]], result)
    ideas = [take.idea.split(", ") for take in result.takes]
    assert len({frozenset(idea) for idea in ideas}) == 4
    assert all(idea[0] and len(idea) <= 2 for idea in ideas)


def test_a_programmed_kick_stays_put_and_hats_do_not_choke():
    for notes in played("house beat"):
        assert hits(notes, 36) == list(range(16))
        assert max(Counter(hits(notes, 42, 46)).values(), default=1) == 1
        assert {1, 3, 5, 9, 11, 13} <= set(hits(notes, 39))
    open_hats = some(start for notes in played("house beat") for start in hits(notes, 46))
    assert all(start % 1 for start in open_hats)


def test_a_bare_beat_gets_more_than_fewer_hats():
    made = played("bare beat")
    assert sum(len(notes) > len(LOOPS["bare beat"].notes) for notes in made) >= len(made) / 3
    assert {note.pitch for notes in made for note in notes} >= {46, 49, 47}


@pytest.mark.parametrize("name", DRUMS)
def test_fills_come_at_the_end_for_two_hands(name):
    assert any(take.idea.endswith(" in bar 4") for take in takes(name))
    for notes in played(name):
        assert all(start >= 12 or 7 <= start < 8 for start in hits(notes, 43, 47, 50))
        assert max(Counter(n.start for n in notes if n.pitch != 36).values()) <= 2


def test_rolls_stay_whole_or_go_whole():
    roll = {7 + n / 8 for n in range(8)}
    kept = [roll & set(hits(notes, 42, 46, 49)) for notes in played("trap beat")]
    assert all(own == roll or not any(start % 0.25 for start in own) for own in kept)
    assert sum(own == roll for own in kept) > 0.7 * len(kept)


@pytest.mark.parametrize("name", ["house beat", "trap beat"])
def test_a_programmed_beat_gets_no_toms(name):
    made = played(name) + [
        t.parts[0].clip.notes for t in api.vary(LOOPS[name], method="fill", takes=8, seed=1).takes
    ]
    assert not any(hits(notes, 43, 47, 50) for notes in made)


@pytest.mark.parametrize(
    "clip", [LOOPS["bare beat"], replace(LOOPS["bare beat"], percussion=False)]
)
def test_new_pads_are_only_those_known_to_exist(clip):
    def pads(source, **options):
        result = api.vary(source, role="drums", seed=1, takes=12, **options)
        return {note.pitch for take in result.takes for note in take.parts[0].clip.notes}

    own = {36, 38, 42}
    assert pads(clip, kit="own") == own
    assert (pads(clip) > own) == clip.percussion
    assert pads(clip, kit="60:tom, 61:open hat") == own | {60, 61}
    if clip.percussion:
        assert pads(replace(clip, pads=((70, "cymbal"),))) == own | {70}
        assert pads(replace(clip, pads=())) == own


def test_a_racks_names_outrank_general_midi():
    clip = drummed({38: "X..." * 16, 36: "..x." * 16})
    result = api.vary(clip, kit="38:kick,36:hat,50:open hat", seed=1, takes=8)
    assert all(
        hits(t.parts[0].clip.notes, 38).count(n) == 1 for t in result.takes for n in range(16)
    )
    assert any(hits(take.parts[0].clip.notes, 50) for take in result.takes)


@needs_data
def test_a_saved_set_tells_its_pads():
    pieces = api.read_all(DATA / "als" / "live12.3-song.als")
    pads = {pad for piece in pieces for pad in piece.clips[0].pads or ()}
    assert {(36, "kick"), (46, "open hat"), (41, "tom")} <= pads


def test_an_offbeat_bass_keeps_off_the_kick_and_opens_each_chord_on_its_root():
    band = Piece("", (LOOPS["offbeat bass"], LOOPS["house beat"]))
    heard = [ordered(t.parts[0].clip.notes) for t in api.vary(band, clip=1, seed=1, takes=8).takes]
    for notes in played("offbeat bass") + heard:
        assert all(note.start % 1 for note in notes)
        assert [n.pitch for n in notes if n.start % 4 == 0.5] == [31, 39, 34, 29]


def test_a_bass_has_one_figure_through_the_progression():
    for notes in played("rock eighths"):
        rhythms = {tuple(n.start % 4 for n in notes if n.start // 4 == bar) for bar in (0, 1, 2)}
        assert len(rhythms) <= 2


def test_a_chromatic_note_stays_short_and_a_sub_bass_goes_no_lower():
    for note in some(
        note for notes in played("funk bass") for note in notes if note.pitch % 12 == 10
    ):
        assert note.duration <= 0.5
        assert note.start % 1
    assert min(note.pitch for notes in played("sub bass") for note in notes) == 24


@pytest.mark.parametrize("name", ["soul keys", "house stabs", "pad", "lo-fi keys"])
def test_voicings_get_no_new_seconds_below_middle_c(name):
    def seconds(notes):
        pairs = (
            pair for pair in combinations(ordered(notes), 2) if pair[1].start < pair[0].end - 0.1
        )
        close = (sorted((a.pitch, b.pitch)) for a, b in pairs if 0 < abs(a.pitch - b.pitch) <= 2)
        return {tuple(pair) for pair in close if pair[1] < 60}

    assert all(seconds(notes) <= seconds(LOOPS[name].notes) for notes in played(name))


def test_an_arpeggio_keeps_its_chords():
    chords = {(note.start // 4, note.pitch % 12) for note in LOOPS["trance arp"].notes}
    for notes in played("trance arp"):
        assert {(note.start // 4, note.pitch % 12) for note in notes} <= chords


def test_a_hook_that_is_stated_higher_keeps_its_rhythm_with_the_first():
    clip = pitched("C5:2 D5:2 E5:4 G5:2 E5:6 D5:8 .:8 D5:2 E5:2 F5:4 A5:2 F5:6 E5:4 C5:8 .:4")
    for take in (take for seed in range(4) for take in api.vary(clip, seed=seed).takes):
        notes = ordered(take.parts[0].clip.notes)
        first, second = ([n.start % 4 for n in notes if n.start // 4 == bar] for bar in (0, 2))
        assert first == second, take.idea


@pytest.mark.parametrize("name", ["two-note riff", "pad"])
def test_a_plain_clip_gets_many_ideas_and_new_pitches(name):
    own = {note.pitch for note in LOOPS[name].notes}
    assert len({tuple(notes) for notes in played(name)}) >= 14
    assert sum(bool({note.pitch for note in notes} - own) for notes in played(name)) >= 6


def parallels(clips):
    lines = [{a.start: (b.pitch, a.pitch) for b, a in pairwise(ordered(c.notes))} for c in clips]
    return {
        (n, m, time)
        for (n, upper), (m, lower) in combinations(enumerate(lines), 2)
        for time in upper.keys() & lower.keys()
        for first, second in [
            (abs(a - b) % 12 for a, b in zip(upper[time], lower[time], strict=True))
        ]
        if first == second in (0, 7) and upper[time][0] != upper[time][1]
    }


@pytest.mark.parametrize("method", ["auto", "walk", "contour", "improvise"])
def test_a_chorale_gets_no_parallels_and_keeps_its_cadences(method):
    piece = api.read("corpus:bach/bwv66.6")

    def cadences(clips):
        notes = (note for clip in clips for note in clip.notes)
        return Counter(n for n in notes if any(n.start <= beat <= n.end for beat in piece.fermatas))

    for take in api.vary(piece, method=method, seed=1, takes=2).takes:
        clips = [part.clip for part in take.parts]
        assert take.change > 0.05
        assert parallels(clips) <= parallels(piece.written)
        assert cadences(clips) == cadences(piece.written)


def test_a_long_chorale_gets_no_parallels_between_passages_and_its_tune_stays_on_top():
    piece = api.read("corpus:bach/bwv269")
    for take in api.vary(piece, seed=1).takes:
        clips = [part.clip for part in take.parts]
        assert parallels(clips) <= parallels(piece.written)
        for tune, alto in some(product(clips[0].notes, clips[1].notes)):
            assert min(tune.end, alto.end) - max(tune.start, alto.start) < 0.25 or (
                tune.pitch >= alto.pitch
            )


@pytest.mark.parametrize(("name", "bars"), [("Bass", "C2 D2 C2 D2"), ("", "C2 C2 D2 D2")])
def test_a_short_bass_line_on_kit_pitches_is_not_taken_for_drums(name, bars):
    line = " ".join(f"{root}:1 .:1 " * 8 for root in bars.split())
    assert api.vary(replace(pitched(line), name=name), amount=0).roles == ("bass",)
    beat = pitched("C2:1 .:3 D2:1 .:3 C2:1 .:1 C2:1 .:1 D2:1 .:3 " * 4)
    assert api.vary(replace(beat, name="Bass Drum"), amount=0).roles == ("drums",)


def test_a_long_chord_does_not_fall_silent_in_a_take():
    wash = pitched("E2+B2+G#3+B3+E4:32 A2+E3+A3+C#4+E4:32")
    made = played_by("broken", wash) + played_by("hits", wash)
    assert len(made) > 3
    for notes in made:
        assert all(any(n.start <= t < n.end and n.pitch > 58 for n in notes) for t in (6, 14))


PEDAL = pitched("E1:2 " * 28 + "G1:2 G1:2 D1:2 D1:2")


def test_a_pedal_bass_jumps_whole_octaves_one_note_at_a_time():
    jumping = played_by("octaves", PEDAL)
    assert jumping
    for notes in jumping:
        moves = [new.pitch - old.pitch for new, old in zip(notes, PEDAL.notes, strict=True)]
        assert set(moves) == {0, 12}
        assert not any(a and b for a, b in pairwise(moves))


def test_a_narrowed_reach_keeps_a_bass_from_its_octave():
    made = [take for seed in range(3) for take in api.vary(PEDAL, seed=seed, reach=2).takes]
    highest = max(note.pitch for take in made for note in take.parts[0].clip.notes)
    assert highest <= max(note.pitch for note in PEDAL.notes) + 2


def test_a_new_ending_leaves_the_hook_alone():
    tune = pitched("C4:4 E4:2 G4:2 A4:4 G4:4 F4:2 E4:2 D4:4 G4:8 " * 2)
    for gesture in ("arch", "climb", "walk", "turn", "run-up"):
        made = played_by(gesture, tune)
        assert made
        assert all(notes[:4] == list(tune.notes[:4]) for notes in made), gesture


def test_a_lone_sixteenth_is_never_struck_together_with_its_neighbour():
    tune = pitched("C4:2 E4:2 G4:2 E4:2 A4:2 G4:2 F4:2 D4:2 " * 3 + "E4:2 F4:1 E4:1 D4:4 C4:8")
    for take in (take for seed in range(6) for take in api.vary(tune, seed=seed).takes):
        assert all(note.start % 0.25 == 0 for note in take.parts[0].clip.notes), take.idea


def test_a_stepwise_tune_does_not_leap_out_and_straight_back():
    tune = pitched(
        "G3:2 A3:2 B3:2 C4:2 D4:2 E4:2 F4:2 G4:2 A4:2 G4:2 F4:2 E4:2 D4:2 E4:2 C4:4 " * 2
    )
    for take in (t for seed in range(8) for t in api.vary(tune, seed=seed, amount=0.8).takes):
        moves = [b.pitch - a.pitch for a, b in pairwise(ordered(take.parts[0].clip.notes))]
        assert not any(a * b < 0 and min(abs(a), abs(b)) >= 8 for a, b in pairwise(moves))


def test_a_right_hand_that_plays_chords_is_varied_as_chords_over_the_same_left_hand():
    right = figure("{0}:6 {0}:6 {0}:4", "E4+G4+C5", "D4+G4+B4", "E4+A4+C5", "F4+A4+C5")
    left = figure("{0}:4 {1}:4 {2}:4 {1}:4", "C2 G2 C3", "G1 D2 G2", "A1 E2 A2", "F1 C2 F2")
    clip = pitched(right, left)

    def classes(notes):
        return {(note.start // 4, note.pitch % 12) for note in notes if note.pitch > 48}

    for gesture in ("voicings", "pulse", "hits", "comp"):
        made = played_by(gesture, clip, role="piano")
        assert made, gesture
        for notes in made:
            assert {n for n in notes if n.pitch <= 48} == {n for n in clip.notes if n.pitch <= 48}
            assert classes(notes) == classes(clip.notes)


def test_a_triplet_roll_does_not_make_straight_hats_limp():
    starts = [n / 2 for n in range(28)] + [14 + n / 6 for n in range(12)]
    hats = Clip(tuple(Note(42, start, 0.1) for start in starts), 16, percussion=True)
    for take in api.vary(hats, takes=8, seed=1).takes:
        assert sum(round(n.start % 1, 2) == 0.67 for n in take.parts[0].clip.notes) < 8


def test_a_breakdown_holds_the_bass_note_that_fills_the_bar():
    bar = (0, 0, 1.2), (0, 1.5, 1), (7, 2.75, 0.5), (12, 3.5, 0.4)
    roots = 33, 29, 36, 31
    notes = (Note(r + up, 4 * n + at, long) for n, r in enumerate(roots) for up, at, long in bar)
    (take,) = api.arrange(Clip(tuple(notes), 16), form="intro:4", seed=2).takes
    assert tuple(n.pitch for n in take.parts[0].clip.notes if n.start % 4 == 0) == roots


def test_a_lone_pianos_tune_hears_its_own_left_hand():
    passage = edits_for({"piano": LOOPS["ballad piano"]}, "piano").passage
    under = {tone.pitch % 12 for tone in passage.notes if tone.origin not in passage.tune}
    assert under == {*passage.context.sounding.any(axis=0).nonzero()[0]} != set()
