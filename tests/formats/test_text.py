import pytest

from phasewalk.formats.text import decoded

NAMES = {
    "utf-8": ["", "Piano", "é", "B♭ Clarinet", "Lead 🎹", "鼓"],
    "utf-8-sig": ["Flûte"],
    "utf-16": ["Flûte à bec"],
    "cp1252": ["Flûte", "Flûte\nBasse à pied", "Große Trommel", "Violão", "Chœur", "Señal"],
    "cp932": ["メロディ", "ベース", "Piano\n弦楽器\nBass"],
    "gbk": ["钢琴", "主旋律"],
    "big5": ["鋼琴"],
    "cp949": ["피아노"],
    "cp1251": ["Бас", "Мелодия и ритм"],
}


@pytest.mark.parametrize("encoding", NAMES)
def test_short_names_are_read(encoding):
    assert [decoded(name.encode(encoding)) for name in NAMES[encoding]] == NAMES[encoding]
