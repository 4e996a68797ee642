import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phasewalk import api
from phasewalk.idioms import faults_in, own_idioms, read_idiom
from phasewalk.idioms.figures import Bar, bar_of
from phasewalk.music.symbols import read_progression, read_symbol
from phasewalk.store.home import data_folder
from tests.material import some
from tools.pages import ROOT

MINE = 'like = "house"\n[bass.figures]\nmine = "R... .... ..O. ...."\n'


def install(text, name="Mine", encoding="utf-8"):
    path = data_folder() / "idioms" / f"{name}.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def test_the_built_in_idioms_pass_the_checks_that_a_users_must():
    assert len(own_idioms()) >= 10
    assert [fault for idiom in own_idioms().values() for fault in faults_in(idiom)] == []


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_a_users_idiom_is_played(newline, encoding):
    install(MINE.replace("\n", newline), encoding=encoding)
    (take,) = api.add("bass", chords="Am Am", feel="mine", takes=1, seed=1).takes
    notes = [note for note in take.parts[0].clip.notes if note.start < 4]
    assert [(note.start, note.pitch - notes[0].pitch) for note in notes] == [(0, 0), (2.5, 12)]


def test_the_manuals_idiom_plays_every_role():
    page = (ROOT / "docs" / "idioms.md").read_text(encoding="utf-8")
    for text in some(re.findall(r"```toml\n(.*?)```", page, re.DOTALL)):
        install(text)
        (take,) = api.add("drums,bass,chords,melody", feel="mine", takes=1).takes
        assert all(part.clip.notes for part in take.parts)
    assert "```toml" in page


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("..O.", "..Z.", "bass.figures.mine: 'Z' is no sign"),
        ("..O.", "..O", "every beat 4 signs"),
        ("R... .... ..O.", ".... .... ....", "Give it a note"),
        ("house", "polka", "like cannot be 'polka'"),
        ("figures", "figure", "unknown field `figure`"),
        ('like = "house"', "", "like = "),
        ('...."', "....", "line 3"),
    ],
)
def test_a_mistake_gets_one_line_with_its_file(old, new, cause):
    install(MINE.replace(old, new))
    with pytest.raises(api.PhasewalkError, match=re.escape(cause)) as error:
        api.add("bass", feel="mine")
    assert "Mine.toml" in str(error.value)
    assert "\n" not in str(error.value)
    assert api.add("bass", feel="pop", takes=1).takes


@given(
    st.sampled_from([t for i in own_idioms().values() for t in i.bass.figures.values()]),
    st.integers(1, 40),
    st.sampled_from([1, 2, 3, 4, 6, 8, 12]),
    st.integers(0, 7),
)
def test_a_figure_fills_any_bar(text, steps, cell, number):
    assert len(bar_of(text, number, Bar(steps, cell))) == steps


@pytest.mark.parametrize(
    ("text", "intervals"),
    [
        ("C", {0, 4, 7}),
        ("c-7", {0, 3, 7, 10}),
        ("CM7", {0, 4, 7, 11}),
        ("Cm(maj7)", {0, 3, 7, 11}),
        ("Cm7b5", {0, 3, 6, 10}),
        ("Cdim7", {0, 3, 6, 9}),
        ("Cadd9", {0, 2, 4, 7}),
        ("Cmadd9", {0, 2, 3, 7}),
        ("C6/9", {0, 2, 4, 7, 9}),
        ("C7#9", {0, 3, 4, 7, 10}),
        ("Csus2", {0, 2, 7}),
        ("C/E", {0, 4, 7}),
    ],
)
def test_chord_symbols(text, intervals):
    assert read_symbol(text).intervals == intervals


def test_a_progression_reads_the_same_however_it_is_divided():
    ways = "Am F C G", "Am, F, C, G", "Am-F-C-G", "|: Am | F | C | G :|", " am  f\tc g "
    assert all(read_progression(way) == read_progression(ways[0]) for way in ways)


def test_an_idiom_has_the_song_form_of_the_one_that_it_is_like():
    assert read_idiom('like = "house"').song == "club"
    assert read_idiom('like = "house"\nsong = "beat"').song == "beat"
