"""From a loop to a song."""

import json
from itertools import combinations, pairwise, product
from pathlib import Path

import mido
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.cli.main import main
from phasewalk.music.clip import Metre, Note, Piece
from phasewalk.music.form import LOOP_SECTIONS, read_form
from phasewalk.plans.songs.forms import FORMS, default_form
from tests.genres import LOOPS, figure, pitched
from tests.material import DATA, EXAMPLES, MELODY, clips, midi_file, needs_data, some

BAND = Piece("band", EXAMPLES)
TUNE, BASS, CHORDS, DRUMS = range(4)
CRASH = 49
LETTERED = "intro:8 A:16 build:8 B:16 breakdown:8 A:16 outro:8"


def sections(take):
    """For each, every part's onsets and pitches, from its start."""
    return [
        [
            {
                (round(note.start - section.start, 3), note.pitch)
                for note in part.clip.notes
                if 0 <= note.start - section.start < section.length
            }
            for part in take.parts
        ]
        for section in take.sections
    ]


def chords(notes, bars=4):
    return [{pitch % 12 for start, pitch in notes if start // 4 == bar} for bar in range(bars)]


@pytest.fixture(scope="module", params=[1, 2])
def song(request):
    return api.arrange(BAND, form=LETTERED, seed=request.param).takes[0]


def test_the_default_lasts_two_to_three_minutes():
    (take,) = api.arrange(BAND, seed=1).takes
    assert 120 <= take.parts[0].clip.length * 60 / MELODY.tempos[0][1] <= 180
    assert api.arrange(BAND, bars=40).takes[0].parts[0].clip.length == 160


def test_intro_breakdown_and_outro_are_thinner_than_a(song):
    paces = [
        sum(map(len, s)) / each.bars for s, each in zip(sections(song), song.sections, strict=True)
    ]
    assert max(paces[0], paces[4], paces[6]) < 0.6 * paces[1]
    assert not sections(song)[0][BASS] or not sections(song)[0][TUNE]


def test_a_opens_as_the_loop_and_comes_back_further_on(song):
    first, again = sections(song)[1], sections(song)[5]
    for clip, *played in zip(EXAMPLES, first, again, strict=True):
        loop = {(round(note.start, 3), note.pitch) for note in clip.notes if note.start > 0}
        assert all(loop <= each for each in played)
    assert first[DRUMS] != again[DRUMS]
    assert (first[BASS], first[CHORDS]) == (again[BASS], again[CHORDS])


def test_b_has_its_own_chords_and_a_tune_in_a_new_rhythm(song):
    a, b = sections(song)[1], sections(song)[3]
    old, new = chords(a[CHORDS]), chords(b[CHORDS])
    assert sum(x != y for x, y in zip(old, new, strict=True)) >= 2
    assert {t for t, _ in b[TUNE] if t < 4} != {t for t, _ in a[TUNE] if t < 4}
    for start, pitch in some(note for note in b[BASS] if note[0] in (0, 4, 8, 12)):
        assert pitch % 12 in new[int(start // 4)]


def test_b_keeps_the_loops_ninths():
    ninths = "A2+G3+C4+E4+B4", "D3+F3+C4+E4+A4", "F2+E3+A3+C4+G4", "D3+F3+C4+E4+A4"
    band = Piece("", (pitched(figure("{0}:16", *ninths)), LOOPS["house beat"]))
    for seed in range(4):
        (take,) = api.arrange(band, form="B:4", seed=seed).takes
        assert min(map(len, chords(sections(take)[0][0]))) >= 4


@pytest.mark.parametrize("how", [{"keep": "chords"}, {"fit": [EXAMPLES[CHORDS]]}])
def test_b_stays_on_chords_that_are_kept_or_only_heard(how):
    (take,) = api.arrange(BAND, form="A:4 B:4", seed=1, **how).takes
    a, b = sections(take)
    assert {(t, p % 12) for t, p in b[BASS] if t % 4 == 0} == {
        (t, p % 12) for t, p in a[BASS] if t % 4 == 0
    }
    assert a[TUNE] != b[TUNE]


def fills_and_crashes(take):
    drums = [section[DRUMS] for section in sections(take)]
    plain = {(round(note.start % 4, 3), note.pitch) for note in EXAMPLES[DRUMS].notes}
    ends = [{(round(t % 4, 3), pad) for t, pad in own if t >= 28} for own in drums[:-1]]
    return sum(bool(end - plain) for end in ends), sum((0, CRASH) in own for own in drums[1:])


@pytest.mark.parametrize(("share", "counts"), [(0, (0, 0)), (0.42, (3, 4)), (1, (8, 8))])
def test_fills_sets_how_many_boundaries_have_one(share, counts):
    (take,) = api.arrange(BAND, form="A:8 " * 9, fills=share, amount=0, feel="rock", seed=1).takes
    assert fills_and_crashes(take) == counts


@pytest.mark.parametrize("name", ["house beat", "trap beat"])
@pytest.mark.parametrize("seed", range(3))
def test_an_electronic_loop_gets_no_toms_and_no_rolls_unless_asked(name, seed):
    def has_roll(**values):
        notes = (
            api.arrange(Piece("", (*EXAMPLES[:DRUMS], LOOPS[name])), seed=seed, **values)
            .takes[0]
            .parts[DRUMS]
            .clip.notes
        )
        assert not {note.pitch for note in notes} & {43, 47, 50}
        snares = sorted({note.start for note in notes if 37 <= note.pitch <= 40})
        return any(b - a < 0.9 for a, b in zip(snares, snares[3:], strict=False))

    assert not has_roll()
    assert has_roll(form="build:8 drop:8")


@pytest.mark.parametrize("feel", ["ballad", "funk", "rock"])
def test_a_bands_build_has_no_roll_before_its_last_bar(feel):
    (take,) = api.arrange(BAND, form="song", bars=96, feel=feel, seed=1).takes
    pairs = zip(take.sections, sections(take), strict=True)
    builds = [(section, own[DRUMS]) for section, own in pairs if section.name == "build"]
    own = [note.start // 4 for note in EXAMPLES[DRUMS].notes if note.pitch == 38]
    assert builds
    for section, drums in builds:
        bars = [start // 4 for start, pad in drums if pad == 38 and start < section.length - 4]
        assert max(map(bars.count, bars)) <= max(map(own.count, own))


def test_a_contrasts_tune_repeats_few_bars_and_hammers_no_note():
    repeats = []
    for seed in range(8):
        (take,) = api.arrange(BAND, form="B:8", feel="pop", seed=seed).takes
        tune = sections(take)[0][TUNE]
        pitches = [pitch for _, pitch in tune]
        assert max(map(pitches.count, pitches)) < len(pitches) / 2
        rhythms = {frozenset(t % 4 for t, _ in tune if t // 4 == bar) for bar in range(8)}
        repeats.append(8 - len(rhythms))
    assert sum(repeats) < 3 * len(repeats)


def test_a_section_that_its_parts_leave_silent_is_remarked_on():
    (remark,) = api.arrange(BAND, form="A:4 A:4(piano)", seed=1).remarks
    assert remark.startswith("Section 2 is silent")


def test_a_form_names_the_parts_and_pads_that_play():
    form = "intro:4(drums) verse:4(-lead,-kick) drop:4(Bass, hats) chorus:4(-3)"
    intro, verse, drop, chorus = sections(api.arrange(BAND, form=form, seed=1).takes[0])
    playing = [[bool(part) for part in each] for each in (intro, verse, drop, chorus)]
    assert playing == [[0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 0, 1], [1, 1, 0, 1]]
    assert 36 in {pad for _, pad in intro[DRUMS]} - {pad for _, pad in verse[DRUMS]}
    assert {pad for _, pad in drop[DRUMS]} <= {42, 46}
    with pytest.raises(api.PhasewalkError, match="'kazoo', which is no part or pad"):
        api.arrange(BAND, form="verse:4(-kazoo)")


def test_the_rhythm_section_plays_without_the_lead_and_mostly_repeats():
    (take,) = api.arrange(BAND, seed=1).takes
    bars = [
        [
            frozenset((n.start % 4, n.pitch) for n in part.clip.notes if n.start // 4 == bar)
            for part in take.parts
        ]
        for bar in range(int(take.parts[0].clip.length // 4))
    ]
    assert sum(bool(bar[BASS] and bar[DRUMS] and not bar[TUNE]) for bar in bars) >= len(bars) / 5
    for part in (BASS, CHORDS, DRUMS):
        played = [bar[part] for bar in bars if bar[part]]
        assert len(set(played)) < 0.4 * len(played)


def test_four_bars_of_chords_become_a_song_that_can_be_made_again():
    path = midi_file("keys.mid", EXAMPLES[CHORDS])
    (take,) = api.arrange(path, add="drums,bass,melody", feel="pop", seed=1).takes
    saved = api.save(path, take, "songs")
    assert [clip.name for clip in api.read(saved).clips] == ["chords", "Drums", "Bass", "Lead"]
    assert all(len(part.clip.notes) > 50 for part in take.parts)
    assert api.rebuild(path, saved).takes == (take,)


def test_a_further_redo_keeps_the_earlier_ones(capsys):
    def made(*options):
        assert main(["arrange", "band.mid", "--json", *options]) == 0
        path = json.loads(capsys.readouterr().out)[0]["takes"][0]["path"]
        return path, [clip.notes for clip in api.read(path).clips]

    midi_file("band.mid", *EXAMPLES)
    first, notes = made("--seed", "5", "--redo", "B")
    _, both = made("--seed", "5", "--redo", "B", "--redo", "intro")
    assert made("--recipe", first, "--redo", "intro")[1] == both != notes


def test_it_ends_on_the_home_chord_wherever_the_loop_starts():
    band = Piece("", (LOOPS["soul keys"], LOOPS["bare beat"]))
    result = api.arrange(band, form="A:8 outro:8", seed=1)
    last = [note for note in result.takes[0].parts[0].clip.notes if note.end > 63]
    assert result.key == "D major"
    assert min(note.pitch for note in last) % 12 == 2
    assert {note.pitch % 12 for note in last} == {2, 6, 9, 4}


@pytest.mark.parametrize(
    ("progression", "home"),
    [
        # The key's relative, a dominant that is not the key's, and the tonic after all.
        (["F#3+A3+C#4", "D3+F#3+A3", "A3+C#4+E4", "E3+G#3+B3"], {6, 9, 1}),
        (["D3+F3+A3+C4", "G3+B3+D4+F4", "C3+E3+G3+B3", "A3+C#4+E4+G4"], {2, 5, 9, 0}),
        (["F3+A3+C4", "G3+B3+D4", "C3+E3+G3", "C3+E3+G3"], {0, 4, 7}),
    ],
)
def test_it_ends_on_a_chord_that_the_loop_rests_on(progression, home):
    loop = pitched(figure("{0}:16", *progression))
    (take,) = api.arrange(loop, form="A:4 outro:8", seed=1).takes
    assert {note.pitch % 12 for note in take.parts[0].clip.notes if note.end > 47} == home


def test_the_last_bass_note_is_one_that_a_bass_has():
    bass = pitched(figure("{0}:8 {0}:8", "B1", "E1", "E1", "F#1"))
    keys = pitched(figure("{0}:16", "B3+D4+F#4", "B3+E4+G4", "B3+E4+G4", "A#3+C#4+F#4"))
    (take,) = api.arrange(Piece("", (bass, keys)), form="outro:8", seed=1).takes
    assert take.parts[0].clip.notes[-1].pitch == 35


def test_the_drums_play_up_to_the_last_chord(song):
    assert {int(start // 4) for start, _ in sections(song)[6][DRUMS]} == set(range(7))


@pytest.mark.parametrize("seed", range(6))
def test_b_stays_near_each_parts_range(seed):
    (take,) = api.arrange(BAND, form="B:4", amount=0, seed=seed).takes
    for source, part in zip(EXAMPLES[:DRUMS], take.parts, strict=False):
        old, new = ([note.pitch for note in clip.notes] for clip in (source, part.clip))
        assert min(old) - 9 <= min(new) <= max(new) <= max(old) + 9


def test_the_outro_plays_the_loops_last_bars_up_to_the_last_chord():
    tune = LOOPS["folk waltz"]
    bars = figure("{0}:4 " * 3, "G2", "E2", "D2", "G2", "B1", "C2", "D2", "G1")
    bass = pitched(bars, bars=8, beats=3)
    (take,) = api.arrange(Piece("", (tune, bass)), form="outro:8", seed=1).takes
    roots = [note.pitch % 12 for note in take.parts[1].clip.notes if note.start % 3 == 0]
    assert roots == [2, 7, 11, 0, 2, 7, 7]


def test_a_breakdown_holds_seventh_chords_in_every_bar():
    chops = figure(".:2 {0}:2 " * 4, "D3+F3+A3+C4", "G3+B3+D4+F4", "C3+E3+G3+B3", "F3+A3+C4+E4")
    band = Piece("", (MELODY, pitched(chops, gate=0.4), LOOPS["house beat"]))
    (take,) = api.arrange(band, form="breakdown:8", seed=1).takes
    assert min(note.duration for note in take.parts[1].clip.notes if note.start < 16) > 1


def test_a_breakdown_plays_the_tune_whole(song):
    hook = {(round(note.start, 3), note.pitch) for note in MELODY.notes}
    assert hook <= sections(song)[4][TUNE]


@pytest.mark.parametrize("seed", range(4))
def test_a_phrase_that_is_one_lap_long_opens_with_the_tune_unchanged(seed):
    tune = LOOPS["folk waltz"]
    (take,) = api.arrange(tune, form="A:8 A:8 A:8", amount=0.7, seed=seed).takes
    opening = {(note.start, note.pitch) for note in tune.notes if note.start < 12}
    assert all({n for n in each[0] if n[0] < 12} == opening for each in some(sections(take)))


def test_with_no_drums_a_slow_bass_gets_no_quick_fills():
    bass = pitched(figure("{0}:16", "A1", "F1", "C2", "G1"))
    for seed in range(4):
        piece = Piece("", (MELODY, bass, EXAMPLES[CHORDS]))
        (take,) = api.arrange(piece, form="A:8 B:8 A:8", amount=0, seed=seed).takes
        starts = [note.start for note in take.parts[BASS].clip.notes]
        assert all(
            start % 0.5 == 0 and (start % 4 == 0 or start % 32 >= 30) for start in some(starts)
        )


@pytest.mark.parametrize("seed", range(3))
def test_a_bass_that_cannot_be_held_under_a_seventh_is_left_with_no_hole(seed):
    roots = ("D2 D3", "G1 G2", "C2 C3", "A1 A2")
    bass = pitched(figure("{0}:2 {1}:2 " * 4, *roots), gate=0.5)
    keys = pitched(figure(".:8 {0}:8", "F3+A3+C4", "F3+B3+D4", "E3+G3+B3", "G3+C4+E4"))
    (take,) = api.arrange(Piece("", (bass, keys)), form="breakdown:8", seed=seed).takes
    notes = take.parts[0].clip.notes
    assert all(any(n.start <= beat < n.end for n in notes) for beat in range(16, 28))


@pytest.mark.parametrize(("redo", "changed"), [("4", [3]), ("B", [3]), ("2", [1]), ("A", [1, 5])])
def test_one_section_can_be_made_again(redo, changed):
    form = "intro:4 A:8 build:4 B:8 breakdown:4 A:8"
    before, after = (
        sections(api.arrange(BAND, form=form, seed=1, **more).takes[0])
        for more in ({}, {"redo": redo})
    )
    assert [n for n, (a, b) in enumerate(zip(before, after, strict=True)) if a != b] == changed


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("intro:8 brakedown:8", "Write breakdown:8"),
        ("A16", "Write A:16"),
        ("A:0", "Write A:1"),
        ("verse1:8", "Write verse:8"),
        ("B:8x2", "Write B:8"),
        ("A:" + "9" * 30, "Write A:128"),
        ("clubb", "Write club"),
        ("A:4(-)", "Put the parts in brackets"),
    ],
)
def test_a_form_that_cannot_be_read_shows_the_right_spelling(form, words):
    with pytest.raises(api.PhasewalkError, match=words):
        read_form(form)


@pytest.mark.parametrize("section", [1, 2, 3, 5])
@pytest.mark.parametrize("drums", [(), (LOOPS["house beat"],)])
def test_a_thin_section_that_is_made_again_is_another(section, drums):
    band, form = Piece("", EXAMPLES[:DRUMS] + drums), "intro:4 breakdown:4 build:4 A:4 outro:4"
    before, after = (
        sections(api.arrange(band, form=form, seed=1, **more).takes[0])
        for more in ({}, {"redo": str(section)})
    )
    assert [n for n, (a, b) in enumerate(zip(before, after, strict=True), 1) if a != b] == [section]


def test_a_section_cannot_be_made_again_without_the_seed():
    with pytest.raises(api.PhasewalkError, match="needs the song's seed"):
        api.arrange(BAND, redo="B")


def test_the_command_writes_a_file_with_markers_and_a_picture(capsys):
    path = str(midi_file("band.mid", *EXAMPLES))
    assert main(["arrange", path, "--form", "Intro:4, a:8 outro:4", "--json"]) == 0
    ((take,),) = (job["takes"] for job in json.loads(capsys.readouterr().out))
    assert take["sections"] == [
        {"name": "intro", "first_bar": 1, "bars": 4},
        {"name": "A", "first_bar": 5, "bars": 8},
        {"name": "outro", "first_bar": 13, "bars": 4},
    ]
    markers = [message.text for message in mido.MidiFile(take["path"]) if message.type == "marker"]
    assert markers == ["intro", "A", "outro"]
    assert Path(take["path"]).with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    (again,) = api.rebuild(path, take["path"]).takes
    assert [len(p.clip.notes) for p in again.parts] == [
        len(clip.notes) for clip in api.read(take["path"]).clips
    ]


@settings(max_examples=20)
@given(
    parts=st.lists(clips(), min_size=1, max_size=2),
    form=st.sampled_from(
        ["intro:1 A:3 build:1 outro:1", "B:2 breakdown:5 outro:3", "build:2 A:1 A:2"]
    ),
)
def test_any_scene_gives_a_song_of_valid_notes_or_a_reason(parts, form):
    try:
        (take,) = api.arrange(Piece("", tuple(parts)), form=form, seed=1, drafts=2).takes
    except api.PhasewalkError as error:
        reason = str(error)
    else:
        for clip in (part.clip for part in take.parts):
            assert all(clip.start - 0.01 <= n.start < n.end <= clip.end + 0.01 for n in clip.notes)
            assert all(0 <= n.pitch < 128 and n.velocity > 0 for n in clip.notes)
        return
    assert "pitch bend" in reason
    reject()


@pytest.mark.parametrize("bars", [1, 3, 6, 8])
@pytest.mark.parametrize("part", [TUNE, BASS])
def test_a_bend_stays_with_its_note_through_the_outro(part, bars):
    # Unless it is cast, the tune rests until the last chord.
    form, under_bends = f"outro:{bars}(lead,bass,chords,drums)", []
    for index in range(0, len(EXAMPLES[part].notes), 4):
        bent, parts = EXAMPLES[part].notes[index], list(EXAMPLES)
        parts[part] = replace(parts[part], bends=((bent.start, bent.end),))
        (take,) = api.arrange(Piece("", tuple(parts)), form=form, seed=1).takes
        clip = take.parts[part].clip
        for note in clip.notes:
            if any(a < note.end - 0.01 and note.start < b - 0.01 for a, b in clip.bends):
                under_bends.append((note, bent))
        assert bars == 1 or max(note.start for note in clip.notes) >= 4 * (bars - 1)
    # An outro of one bar is only the last chord, which keeps clear of the bends.
    assert bool(under_bends) == (bars > 1)
    for note, bent in under_bends:
        assert (note.start % 16, note.pitch) == (bent.start, bent.pitch)


def test_a_pedalled_loop_keeps_its_bars_under_their_pedal_in_the_outro():
    tune = replace(EXAMPLES[TUNE], pedal=((0, 3.9), (8, 9.9)))
    (take,) = api.arrange(Piece("", (tune, EXAMPLES[CHORDS])), form="outro:8(lead)", seed=1).takes
    played = {(n.start % 16, n.pitch) for n in take.parts[0].clip.notes if n.start < 28}
    assert played == {(n.start, n.pitch) for n in tune.notes}


@pytest.mark.parametrize("part", [TUNE, BASS, CHORDS, DRUMS])
@pytest.mark.parametrize("silence", [{"mute": True}, {"probability": 0.1}])
def test_the_last_chord_and_the_crashes_always_sound(part, silence):
    parts, own = list(EXAMPLES), EXAMPLES[part].notes
    odd = [Note(own[0].pitch + 1, start, 0.125, 127, **silence) for start in (0, 15.875)]
    parts[part] = replace(parts[part], notes=(*own, *odd))
    (take,) = api.arrange(Piece("", tuple(parts)), form="A:4 outro:8", seed=1).takes
    notes = take.parts[part].clip.notes
    marks = [n for n in notes if n.start == 40 or (part == DRUMS and n.pitch == CRASH)]
    assert marks
    assert all(note.probability == 1 and not note.mute for note in marks)


def test_keyswitches_stay_with_their_notes_in_the_outro_and_do_not_pull_the_last_note():
    switches = (Note(12, 0, 0.25), Note(14, 8, 0.25))
    tune = replace(EXAMPLES[TUNE], notes=EXAMPLES[TUNE].notes + switches)
    (take,) = api.arrange(Piece("", (tune, EXAMPLES[CHORDS])), form="outro:8", seed=1).takes
    notes = take.parts[0].clip.notes
    for note, origin in zip(notes, take.parts[0].origins, strict=True):
        switch = [n.pitch for n in notes if n.pitch < 60 and n.start <= note.start][-1]
        assert note.pitch < 60 or switch == (12 if tune.notes[origin.index].start < 8 else 14)
    assert notes[-1].pitch == 69


@pytest.mark.parametrize("part", [TUNE, CHORDS])
@pytest.mark.parametrize("held", [0.25, 7.5])
@pytest.mark.parametrize("first", [0, 2])
def test_a_part_that_enters_in_mid_loop_gets_the_keyswitch_of_that_place(part, held, first):
    switches = (Note(12, first, held), Note(14, 10, min(held, 6)))
    parts = list(EXAMPLES)
    parts[part] = replace(parts[part], notes=parts[part].notes + switches)
    form = "intro:4 A:6 build:4 intro:6 breakdown:4 B:4"
    for seed in range(3):
        (take,) = api.arrange(Piece("", tuple(parts)), form=form, seed=seed).takes
        notes = take.parts[part].clip.notes
        assert any(note.pitch > 14 and note.start >= 40 for note in notes), "it never enters late"
        for section in take.sections:
            own = [n for n in notes if 0 <= n.start - section.start < section.length]
            for note in (n for n in own if n.pitch > 14):
                place = (note.start - section.start) % 16
                switch = [n for n in own if n.pitch <= 14 and n.start <= note.start][-1]
                assert switch.pitch == (12 if first <= place < 10 else 14)
                assert switch.end > note.start or not (held > 1 and first <= place < 7.5)


def test_an_outro_plays_each_bar_in_its_own_metre():
    notes = tuple(note for note in EXAMPLES[TUNE].notes if note.end <= 14)
    tune = replace(EXAMPLES[TUNE], notes=notes, length=14, metres=(Metre(), Metre(3, 4, 8)))
    chords = replace(tune, notes=tuple(n for n in EXAMPLES[CHORDS].notes if n.end <= 12))
    (take,) = api.arrange(Piece("", (tune, chords)), form="outro:8(1)", seed=1).takes
    played = {(n.start - 14, n.pitch) for n in take.parts[0].clip.notes if 14 <= n.start < 25}
    assert played == {(n.start, n.pitch) for n in notes if n.start < 11}


@needs_data
def test_real_scenes_thin_out_where_they_should():
    for path in some(sorted((DATA / "scenes").glob("*.mid"))[::6]):
        (take,) = api.arrange(path, form="intro:8 A:8 breakdown:8 outro:8", seed=1).takes
        intro, full, breakdown, outro = (sum(map(len, each)) for each in sections(take))
        assert max(intro, breakdown, outro) < 0.8 * full, path


@pytest.mark.parametrize("bars", range(16, 132, 4))
def test_a_song_of_whole_phrases_has_sections_of_whole_phrases(bars):
    for genre in FORMS:
        lengths = [entry.bars for entry in default_form(genre, 4, 2.0, bars, has_drums=True)]
        assert sum(lengths) == bars
        assert all(length % (4 if bars >= 32 else 2) == 0 for length in lengths)


@pytest.mark.parametrize("genre", FORMS)
def test_the_default_form_lasts_two_to_three_minutes_at_any_tempo(genre):
    for tempo, loop_bars in product(range(60, 201), (1, 2, 4, 8)):
        form = default_form(genre, loop_bars, 240 / tempo, 0, has_drums=tempo % 2)
        assert 120 <= sum(entry.bars for entry in form) * 240 / tempo <= 180, (tempo, loop_bars)
        assert sum(entry.name in ("B", *LOOP_SECTIONS) for entry in form) >= 3, (tempo, loop_bars)


def test_dance_music_whose_kick_enters_late_does_not_open_with_silence():
    beat = LOOPS["house beat"]
    late = replace(beat, notes=tuple(note for note in beat.notes if note.start >= 8))
    (take,) = api.arrange(Piece("", (EXAMPLES[CHORDS], late)), form="intro:8 A:4", seed=1).takes
    assert min(note.start for part in take.parts for note in part.clip.notes) == 0


def test_a_loop_with_no_drums_gets_no_build():
    (take,) = api.arrange(Piece("", EXAMPLES[:DRUMS]), seed=1).takes
    assert {"intro", "chorus", "B", "outro"} <= {section.name for section in take.sections}
    assert "build" not in {section.name for section in take.sections}


@pytest.mark.parametrize("seed", [1, 2])
def test_dance_music_can_be_mixed_and_its_builds_land_on_the_loop(seed):
    band = Piece("", (*EXAMPLES[:DRUMS], LOOPS["house beat"]))
    (take,) = api.arrange(band, bars=80, seed=seed).takes
    names, played = [section.name for section in take.sections], sections(take)
    assert {after for name, after in pairwise(names) if name == "build"} == {"drop"}
    for section in (played[0], played[-1]):
        assert {(n, 36) for n in range(32)} <= section[DRUMS]
        assert not section[TUNE]
    assert not any(start < 16 for part in played[0][:DRUMS] for start, _ in part)
    assert not any(start >= 16 for part in played[-1][:DRUMS] for start, _ in part)


@pytest.mark.parametrize("seed", range(3))
def test_each_redo_of_a_contrast_has_other_chords(seed):
    def roots(redo):
        (take,) = api.arrange(BAND, form="B:4", seed=seed, redo=redo).takes
        notes = sorted(take.parts[BASS].clip.notes, key=lambda note: note.start)
        return [next(n.pitch % 12 for n in notes if n.start >= 4 * bar) for bar in range(4)]

    for first, second in combinations(map(roots, ("none", "B", "B,B")), 2):
        assert sum(a != b for a, b in zip(first, second, strict=True)) >= 2
