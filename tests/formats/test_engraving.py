from fractions import Fraction
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from music21 import duration

from phasewalk import api
from phasewalk.formats.scores.rhythm import Pulse, values
from tests.formats.test_abc import read, tune
from tests.material import ordered


@pytest.mark.parametrize(
    ("metre", "span", "is_rest", "lengths"),
    [
        ((4, 4), (0.5, 1.5), False, [1]),
        ((4, 4), (1.5, 2.5), False, [0.5, 0.5]),
        ((4, 4), (1, 3), False, [2]),
        ((4, 4), (0, 2.5), False, [2, 0.5]),
        ((4, 4), (0.25, 1.5), False, [0.75, 0.5]),
        ((4, 4), (0.5, 4), True, [0.5, 1, 2]),
        ((3, 4), (1, 3), True, [1, 1]),
        ((6, 8), (1, 2), False, [0.5, 0.5]),
        ((6, 8), (0, 2), False, [1.5, 0.5]),
    ],
)
def test_values_show_the_beat(metre, span, is_rest, lengths):
    found = values(*map(Fraction, span), Pulse(*metre), is_rest=is_rest)
    assert [end - start for start, end in found] == lengths


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.sampled_from([(4, 4), (3, 4), (6, 8), (12, 8), (7, 8), (3, 2)]), st.data())
def test_values_fill_their_span_and_can_be_written(metre, data):
    pulse, grid = Pulse(*metre), data.draw(st.sampled_from([4, 6, 8]))
    steps = st.sets(st.integers(0, int(pulse.full * grid)), min_size=2, max_size=2)
    start, end = (Fraction(step, grid) for step in sorted(data.draw(steps)))
    found = values(start, end, pulse, is_rest=data.draw(st.booleans()))
    assert (found[0][0], found[-1][1]) == (start, end)
    assert all(a[1] == b[0] for a, b in pairwise(found))
    assert all(duration.Duration(b - a).type not in ("complex", "inexpressible") for a, b in found)


@pytest.mark.parametrize("seed", range(3))
def test_new_rhythms_are_beamed_by_the_beat_and_keep_the_words_in_order(seed):
    body = "CDE FGA|G2E D2C|EFG ABc|B2G c3|]\nw:" + " ".join("abcdefghijklmnopqrs")
    piece = read(tune(body, "M:6/8\nL:1/8\n"))
    (score,) = api.vary_stream(piece, takes=1, seed=seed, amount=1, lock="pitch")
    notes = list(score.recurse().notes)
    assert "".join(n.lyric or "" for n in notes).replace(" ", "") == "abcdefghijklmnopqrs"
    for before, after in pairwise(notes):
        touches = before.offset + before.quarterLength == after.offset
        short = max(before.quarterLength, after.quarterLength) < 1
        joined = bool(before.beams) and before.beams.getTypes()[0] != "stop"
        assert joined == (touches and short and before.offset // 1.5 == after.offset // 1.5)


def test_stems_follow_the_voices():
    piece = read(tune("cdef&C2E2|gfed&G2F2|cdec&C4|]", "M:4/4\nL:1/4\n"))
    (score,) = api.vary_stream(piece, takes=1, seed=1, amount=1, lock="rhythm")
    stems = [{n.stemDirection for n in voice.notes} for voice in score.recurse().voices]
    # A measure that the take leaves alone has no stems of its own.
    assert [each for each in stems if each != {"unspecified"}][:2] == [{"up"}, {"down"}]


def as_written(clip):
    return sorted((round(n.start, 2), n.pitch, n.velocity) for n in clip.notes)


@pytest.mark.parametrize("measures", ["all", "3-4"])
def test_a_build_writes_its_loudness_on_chords_too_and_marks_it(measures):
    body = "!p![CEG]2 c2 [CFA]2 d2|[B,DG]4 !f![CEG]2 e2|!pp![CFA]2 f2 [CEG]4|!ff![B,DG]4 [CEG]4|]"
    piece = read(tune(body, "M:4/4\nL:1/8\n"))
    (take,) = api.vary(piece, method="build", measures=measures, takes=1, seed=1).takes
    written = api.read(api.save(piece, take, "out"))
    assert as_written(written.clips[0]) == as_written(take.parts[0].clip)
    (words,) = written.score.recurse().getElementsByClass("TextExpression")
    assert (words.content, words.measureNumber) == ("cresc. poco a poco", 1 + 2 * ("3" in measures))


@pytest.mark.parametrize("method", ["sharpen", "improvise", "auto"])
def test_new_notes_among_quintuplets_and_septuplets_can_be_written(method):
    body = "(3CDE (3FGA (5:4:5GABcd|(7:6:7cBAGFED C2|(5:2:5CDEFG (3A2B2c2 d2|(7:8:7edcBAGE|C8|]"
    piece = read(tune(body, "M:4/4\nL:1/8\n"))
    for take in api.vary(piece, method=method, takes=3, seed=1, amount=0.7).takes:
        wanted = ordered(take.parts[0].clip.notes)
        written = ordered(api.read(api.save(piece, take, "out")).clips[0].notes)
        assert [n.pitch for n in written] == [n.pitch for n in wanted]
        assert [n.start for n in written] == pytest.approx([n.start for n in wanted], abs=0.05)
