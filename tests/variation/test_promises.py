"""What every take keeps, for every method."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from phasewalk import api
from phasewalk.music.clip import Clip, Note, Piece
from phasewalk.music.roles import ROLES
from phasewalk.variation.settings import METHOD
from tests.material import (
    BASS,
    CHORDS,
    DATA,
    DRUMS,
    EXAMPLES,
    FOLDERS,
    MELODY,
    clips,
    line,
    loops,
    needs_data,
    ordered,
)
from tests.promises import check_lock, check_result, check_scope, clash_beats, plays


@pytest.mark.parametrize("method", METHOD.choices)
@settings(max_examples=50)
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
        check_result([clip], result, [partner], scale)
        for take in result.takes:
            check_lock(clip, take.parts[0].clip, lock, result.roles[0])
            check_scope(clip, take.parts[0], measures)
        assert len(result.takes) == 2 or "only" in " ".join(result.remarks)
        return
    assert any(words in reason for words in ("no room", "pitch bend", "scope", "no bar"))


@settings(max_examples=60)
@given(clip=clips(), bars=st.sampled_from([1, 3, 8]), loops=st.booleans())
def test_any_clip_can_be_given_another_length(clip, bars, loops):
    clip = replace(clip, loops=loops, bends=())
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

    assert takes(unique) == takes(shuffled)


@needs_data
@pytest.mark.parametrize("folder", FOLDERS)
def test_real_loops_give_four_valid_takes(folder):
    for path in loops(folder):
        piece = api.read(path)
        result = api.vary(piece, amount=0.5, seed=1)
        check_result(piece.clips, result)
        assert len(result.takes) == 4 or (len(piece.clips[0].notes) < 4 and result.remarks), path
        for take in result.takes:
            assert_file_holds(api.read(api.save(piece, take, "takes")), take, piece)


@needs_data
@pytest.mark.parametrize("share", range(4))
def test_chopin_gives_valid_takes_with_no_more_clashes(share):
    paths = sorted((DATA / "chopin").glob("*.mid"))
    assert len(paths) == 48
    for path in paths[share::4]:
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


def test_parts_of_a_piece_stay_in_one_harmony():
    piece = Piece("band", EXAMPLES)
    result = api.vary(piece, amount=0.8, seed=3)
    check_result(EXAMPLES, result)
    for take in result.takes:
        assert all(any(origin.changed for origin in part.origins) for part in take.parts)
        pitched = [note for part in take.parts[:3] for note in part.clip.notes]
        assert clash_beats(pitched) <= clash_beats(MELODY.notes + BASS.notes + CHORDS.notes)


def test_only_the_chosen_clip_of_a_piece_changes():
    for take in api.vary(Piece("band", EXAMPLES), clip="Bass", seed=3).takes:
        same = [
            ordered(p.clip.notes) == ordered(c.notes)
            for p, c in zip(take.parts, EXAMPLES, strict=True)
        ]
        assert same == [True, False, True, True]


@pytest.mark.parametrize("method", ["auto", "walk", "rotate", "smooth", "sharpen", "contour"])
def test_a_bass_keeps_its_downbeats_and_drums_their_backbone(method):
    roots = {(n.start, n.pitch) for n in BASS.notes if n.start % 4 == 0}
    backbone = {
        (n.start, n.pitch)
        for n in DRUMS.notes
        if n.start % 1 == 0 and n.pitch < 40 and n.velocity > 80
    }
    for clip, anchors in ((BASS, roots), (DRUMS, backbone)):
        for take in api.vary(clip, method=method, amount=1, seed=2).takes:
            assert anchors <= {(n.start, n.pitch) for n in take.parts[0].clip.notes}


@pytest.mark.parametrize("clip", EXAMPLES, ids=lambda clip: clip.name)
def test_new_notes_keep_the_swing(clip):
    for take in api.vary(clip, amount=0.9, seed=4).takes:
        assert {n.start % 0.5 for n in take.parts[0].clip.notes} <= {0, 0.25 + 1 / 32}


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
