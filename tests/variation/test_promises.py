"""What every take keeps, for every method."""

from itertools import product

import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.compose.methods import METHODS
from phasewalk.features.roles import ROLES
from phasewalk.music.clip import Clip, Metre, Note, Piece
from phasewalk.variation.settings import METHOD
from tests.material import (
    BASS,
    CHORDS,
    DATA,
    DRUMS,
    EXAMPLES,
    FOLDERS,
    MELODY,
    ROOT,
    clips,
    line,
    loops,
    needs_data,
    ordered,
    some,
)
from tests.promises import check_lock, check_result, check_scope, clash_beats, plays, refusal

REASONS = (
    "no room",
    "no way",
    "pitch bend",
    "scope",
    "no bar",
    "chords",
    "drums and",
    "same notes",
    "nothing to play",
)
#: They are asked for other notes or other chords, so the manual exempts them from the harmony.
NEW_HARMONY = ("sieve", "morph", "reharmonize")
every_method = pytest.mark.parametrize("method", METHOD.choices)


@every_method
@settings(max_examples=30)
@given(
    clip=clips(),
    partner=clips(),
    amount=st.sampled_from([0.001, 0.4, 1]),
    role=st.sampled_from(["auto", "auto", *ROLES]),
    lock=st.sampled_from(["none", "none", "rhythm", "pitch"]),
    measures=st.sampled_from(["all", "all", "1", "2-3"]),
    scaled=st.booleans(),
)
def test_any_clip_gives_valid_takes_or_a_reason(
    method, clip, partner, amount, role, lock, measures, scaled
):
    scale = {2, 4, 6, 7, 9, 11, 1} if scaled or method == "sieve" else None
    options = {"amount": amount, "role": role, "lock": lock, "measures": measures, "seed": 1}
    options |= {"takes": 2, "drafts": 3, "scale": "D major" if scale else "auto"}
    # An improviser would learn a style from each partner, which takes too long for this many.
    options |= {"partners": [partner] * (method != "improvise")}
    try:
        result = api.vary(clip, method=method, **options)
    except api.PhasewalkError as error:
        reason = str(error)
    else:
        if any("fits the second clip's chords" in remark for remark in result.remarks):
            assert [take.parts[0].clip for take in result.takes] == [clip]
            return
        if result.takes[0].method == "add":
            assert all(take.parts[0].clip.notes == clip.notes for take in result.takes)
            return
        check_result([clip], result, [partner], scale)
        for take in result.takes:
            check_lock(clip, take.parts[0].clip, lock, take.method)
            check_scope(clip, take.parts[0], measures)
        assert len(result.takes) == 2 or "only" in " ".join(result.remarks)
        return
    assert any(words in reason for words in REASONS), reason
    # A refusal is no example, so the test fails if every clip is refused.
    reject()


@settings(max_examples=60)
@given(clip=clips(), bars=st.sampled_from([1, 3, 8]), loops=st.booleans())
def test_any_clip_can_be_given_another_length(clip, bars, loops):
    clip = replace(clip, loops=loops, bends=(), metres=clip.metres[:1])
    plain = api.vary(clip, bars=bars, amount=0).takes[0].parts[0].clip
    metre = clip.metres[0]
    assert plain.length == pytest.approx(bars * 4 * metre.numerator / metre.denominator, abs=1e-3)
    for take in api.vary(clip, bars=bars, seed=1, takes=1, drafts=3).takes:
        (part,) = take.parts
        assert part.clip.length == plain.length
        pairs = list(zip(part.clip.notes, part.origins, strict=True))
        assert all(plays(plain, note) for note, origin in pairs if origin.changed)
        assert {note for note, origin in pairs if not origin.changed} <= set(plain.notes)


@given(clip=clips())
def test_amount_zero_is_the_source(clip):
    (take,) = api.vary(clip, amount=0).takes
    assert (take.parts[0].clip, take.change) == (clip, 0)


@settings(max_examples=25)
@given(clip=clips(), data=st.data())
def test_the_order_of_the_notes_does_not_matter(clip, data):
    unique = tuple({(n.pitch, round(n.start, 2)): n for n in clip.notes}.values())
    shuffled = tuple(data.draw(st.permutations(unique)))

    def takes(notes):
        try:
            result = api.vary(replace(clip, notes=notes), seed=5, takes=2, drafts=3)
        except api.PhasewalkError as error:
            return str(error)
        return [(ordered(take.parts[0].clip.notes), take.recipe) for take in result.takes]

    made = takes(unique)
    assert made == takes(shuffled)
    if isinstance(made, str):
        reject()


@needs_data
@pytest.mark.parametrize("folder", FOLDERS)
def test_real_loops_give_four_valid_takes(folder):
    for path in loops(folder)[::2]:
        piece = api.read(path)
        result = api.vary(piece, amount=0.5, seed=1)
        check_result(piece.clips, result)
        assert len(result.takes) == 4 or (len(piece.clips[0].notes) < 4 and result.remarks), path
        for take in result.takes:
            assert_file_holds(api.read(api.save(piece, take, "takes")), take, piece)


@needs_data
def test_chopin_gives_valid_takes_with_no_more_clashes():
    paths = sorted((DATA / "chopin").glob("*.mid"))
    assert len(paths) == 48
    for path in paths[::5]:
        piece = api.read(path)
        result = api.vary(piece, amount=0.5, seed=1, takes=1, drafts=2)
        check_result(piece.clips, result)
        (take,) = result.takes
        assert_file_holds(api.read(api.save(piece, take, "takes")), take, piece)
        after = pedalled(part.clip for part in take.parts)
        assert clash_beats(after) <= clash_beats(pedalled(piece.clips)) + 0.01, path


def assert_file_holds(written, take, source):
    for clip, part in zip(written.clips, take.parts, strict=True):
        assert (clip.length, clip.metres) == (part.clip.length, part.clip.metres)
        for edge in ("start", "end"):
            times = [
                sorted((n.pitch, int(getattr(n, edge) * source.resolution + 0.5)) for n in c.notes)
                for c in (clip, part.clip)
            ]
            assert times[0] == times[1], source.name


def pedalled(clips):
    def ringing(note, clip):
        lift = next((up for down, up in clip.pedal if down <= note.end + 1e-9 < up), note.end)
        return replace(note, duration=lift - note.start)

    return [ringing(note, clip) for clip in clips for note in clip.notes]


def varied(source, method, role, **options):
    """With a second clip in another key and on another grid, for a method that takes one."""
    (like,) = (clip for clip in EXAMPLES if clip.name == role)
    up = 0 if role == "drums" else 3
    notes = (Note(n.pitch + up, (15.9 - n.start) * 3 // 1 / 3, 1 / 3) for n in like.notes)
    partner = replace(like, notes=tuple({(n.pitch, n.start): n for n in notes}.values()))
    chords = replace(
        CHORDS, notes=tuple(replace(n, start=(n.start + 4) % 16) for n in CHORDS.notes)
    )
    chords = CHORDS if options.get("clip") else chords
    partners = {"sieve": [chords], "chimaera": [partner], "morph": [partner]}.get(method, [])
    return api.vary(source, method=method, seed=3, partners=partners, **options)


@pytest.mark.parametrize(
    ("method", "only"),
    # A whole piece that is put on other chords has those chords' clashes.
    sorted(
        {*product(set(METHOD.choices) - {"morph"}, [None, "melody", "bass", "chords"])}
        - {*product(NEW_HARMONY, [None])},
        key=str,
    ),
)
def test_parts_of_a_piece_clash_no_more_than_they_did(method, only):
    result = varied(Piece("band", EXAMPLES), method, only or "melody", clip=only, amount=0.8)
    for take in result.takes:
        changed = [
            set(p.clip.notes) != set(c.notes) for p, c in zip(take.parts, EXAMPLES, strict=True)
        ]
        assert only or (any(changed) if METHODS[method].is_led else all(changed))
        pitched = [note for part in take.parts[:3] for note in part.clip.notes]
        assert clash_beats(pitched) <= clash_beats(MELODY.notes + BASS.notes + CHORDS.notes)


@pytest.mark.parametrize("method", [name for name in METHOD.choices if name not in NEW_HARMONY])
@pytest.mark.parametrize("only", ["melody", "bass"])
def test_new_notes_on_strong_beats_are_in_the_bands_chord(method, only):
    band = MELODY.notes + BASS.notes + CHORDS.notes
    for take in varied(Piece("band", EXAMPLES), method, only, clip=only, amount=1).takes:
        for note in some(n for part in take.parts[:2] for n in part.clip.notes if n.start % 2 == 0):
            assert note.pitch % 12 in {
                n.pitch % 12 for n in band if n.start // 4 == note.start // 4
            }


def test_only_the_chosen_clip_of_a_piece_changes():
    for take in api.vary(Piece("band", EXAMPLES), clip="Bass", seed=3).takes:
        same = [
            ordered(p.clip.notes) == ordered(c.notes)
            for p, c in zip(take.parts, EXAMPLES, strict=True)
        ]
        assert same == [True, False, True, True]


@every_method
def test_a_bass_keeps_its_roots_and_drums_their_backbone_unless_the_manual_says_not(method):
    roots = {(n.start, n.pitch) for n in BASS.notes if n.start % 4 == 0}
    backbone = {
        (n.start, n.pitch)
        for n in DRUMS.notes
        if n.start % 4 in (0, 1) and n.pitch < 40 and n.velocity > 80
    }
    kept = [
        anchors <= {(n.start, n.pitch) for n in take.parts[0].clip.notes}
        for clip, anchors in ((BASS, roots), (DRUMS, backbone))
        if not refusal(method, clip)
        for take in varied(clip, method, clip.name, amount=1).takes
    ]
    manual = (ROOT / "docs" / "takes.md").read_text(encoding="utf-8")
    departures = manual.partition("## Where a method departs")[2].partition("##")[0]
    rows = [row for row in departures.splitlines() if "anchors" in row]
    assert all(kept) != any(f"`{method}`" in row.split("|")[1] for row in rows)


@pytest.mark.parametrize("method", [name for name in METHOD.choices if name != "morph"])
def test_new_notes_keep_the_grid_and_its_swing(method):
    for clip in some(clip for clip in EXAMPLES if not refusal(method, clip)):
        # A part with no sixteenths has no swing of its own.
        sixteenth = max(note.start % 0.5 for note in clip.notes) or 0.25
        for take in varied(clip, method, clip.name, amount=0.9).takes:
            assert {n.start % 0.5 for n in take.parts[0].clip.notes} <= {0, sixteenth}


@pytest.mark.parametrize("method", [m for m in METHOD.choices if not refusal(m, BASS, "pitch")])
@pytest.mark.parametrize("clip", [*EXAMPLES, line(range(60, 76))], ids=lambda clip: clip.name)
def test_a_pitch_lock_moves_notes_and_keeps_their_order(method, clip):
    for take in varied(clip, method, clip.name or "melody", lock="pitch").takes:
        check_lock(clip, take.parts[0].clip, "pitch", take.method)
        assert take.change > 0 or method == "build"


def test_a_keyswitch_stays_and_does_not_stretch_the_register():
    switches = (Note(12, 0, 0.25), Note(14, 8, 0.25))
    for take in api.vary(replace(MELODY, notes=MELODY.notes + switches), amount=1, seed=1).takes:
        assert tuple(n for n in take.parts[0].clip.notes if n.pitch < 60) == switches


def test_a_clip_that_may_be_drums_gets_no_new_pitches():
    for take in api.vary(line([36, 38, 36, 36, 38, 36, 38, 38], 1), amount=1, seed=1).takes:
        assert {n.pitch for n in take.parts[0].clip.notes} <= {36, 38}


def test_a_clip_with_nothing_to_vary_says_why():
    with pytest.raises(api.PhasewalkError, match="no notes"):
        api.vary(Clip((), 4))
    with pytest.raises(api.PhasewalkError, match="muted"):
        api.vary(Clip((Note(60, 0, 1, mute=True),), 4))


@pytest.mark.parametrize("method", ["auto", "walk", "fill", "improvise"])
def test_a_clip_whose_beat_grows_longer_gives_takes(method):
    starts = [0, 1, 2, 3, 4, 6, 8, 9, 12, 14, 15, 16, 18]
    notes = tuple(Note(60 + 2 * (n % 3), start, 1) for n, start in enumerate(starts))
    clip = Clip(notes, 20, metres=(Metre(4, 4), Metre(2, 2, 4)))
    for seed in range(6):
        check_result([clip], api.vary(clip, method=method, amount=0.7, seed=seed))


@pytest.mark.parametrize(
    ("notes", "start", "options"),
    [
        # One pitch struck twice at once, and a note that is nearest to a step before the loop.
        ([(60, 0), (64, 0), (67, 0), (72, 18), (49, 21), (49, 21)], 0, {"role": "chords"}),
        ([(110, 2.37), (113, 52.37)], 2.37, {"role": "bass", "syncopation": -1}),
    ],
)
def test_stray_notes_give_takes(notes, start, options):
    clip = Clip(tuple(Note(*note, 0.5) for note in notes), 80, start, (Metre(3, 4),))
    assert api.vary(clip, seed=1, **options).takes
