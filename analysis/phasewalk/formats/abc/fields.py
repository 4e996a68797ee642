"""The values of ABC's fields."""

import re
from dataclasses import replace
from fractions import Fraction

from phasewalk.formats.abc.tune import Key, Setting, TuneError
from phasewalk.formats.abc.tunebook import plain
from phasewalk.music.spelling import fifths_of

#: Each with its sharps, counted from the major key on the same tonic.
MODES = {
    **{"major": 0, "ionian": 0, "minor": -3, "aeolian": -3, "mixolydian": -1},
    **{"dorian": -2, "phrygian": -4, "lydian": 1, "locrian": -5},
}
ALTERS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
TONIC = re.compile(
    r"([A-G])([#b♯♭]?)(?:\s*((?i:(?:maj|min|ion|aeo|mix|dor|phr|lyd|loc)[a-z]*)|m)\b\.?)?"
)
CLEF = re.compile(r"(treble|alto|tenor|bass|baritone|soprano|mezzosoprano|perc|none)(\d?)([+-]8)?")
WORD = re.compile(r'([\w-]+)\s*=\s*("[^"]*"|\S+)|\S+')
#: The words that may follow a key. Any other, such as "flat" or "moll", may be meant as part of it.
AFTER_KEY = re.compile(rf"(?i){CLEF.pattern}|clef|[+-]?8v[ab]")
MOST_PARTS = 1000


def with_key(setting: Setting, text: str) -> Setting:
    key, rest = setting.key, text
    if text[:2] in ("HP", "Hp"):
        key, rest = Key(2, "A", "mixolydian"), text[2:]
    elif not text or text.lower().startswith("none"):
        key, rest = Key(), text[4:]
    elif found := TONIC.match(text[0].upper() + text[1:] if _is_small_tonic(text) else text):
        letter, sign, short = found.groups("maj")
        mode = next(m for m in MODES if m.startswith("min" if short == "m" else short[:3].lower()))
        tonic = letter + sign.replace("♯", "#").replace("♭", "b")
        key = Key(fifths_of(tonic) + MODES[mode], tonic.replace("b", "-"), mode)
        rest = text[found.end() :]
        if rest[:1].isalnum():
            raise _not_a_key(text)
    elif not re.match(rf"[=^_]|\w+\s*=|{CLEF.pattern}", text):
        raise _not_a_key(text)
    words = []
    for word in rest.split():
        if word == "exp":
            key = Key()
        elif re.fullmatch(r"((\^\^?|__?|=)[A-Ga-g][,']*)+", word):
            signs = re.findall(r"([=^_]+)(.)", word)
            key = replace(key, extra=(*key.extra, *((n.upper(), ALTERS[s]) for s, n in signs)))
        elif word[0] in "^_":
            raise TuneError(f"K:{text} has microtones. Write it in semitones.")
        else:
            words.append(word)
    if not all(word[1] or AFTER_KEY.fullmatch(word[0]) for word in WORD.finditer(" ".join(words))):
        raise _not_a_key(text)
    return with_properties(replace(setting, key=key), " ".join(words))


def _not_a_key(text: str) -> TuneError:
    return TuneError(f"K:{text} is not a key. Write one such as K:G, K:Bb, K:F#m or K:Ador.")


def _is_small_tonic(text: str) -> bool:
    return bool(re.match(r"[a-g][#b]?(m|maj|min|mix|dor)?(\s|$)", text))


def with_properties(setting: Setting, text: str) -> Setting:
    """What `K:` and `V:` share. Those that only concern the page are passed over."""
    for word in WORD.finditer(text):
        name, value = word[1] or "clef", (word[2] or word[0]).strip('"')
        if name == "clef" and (clef := CLEF.fullmatch(value.lower())):
            setting = replace(setting, clef=clef[1] + clef[2], clef_octave=int(clef[3] or 0) // 8)
        elif name in ("name", "nm"):
            setting = replace(setting, name=plain(value.replace("\\n", " ")))
        elif name in ("transpose", "t"):
            setting = replace(setting, transpose=whole_number(value, word[0]))
        elif name == "octave":
            setting = replace(setting, octave=whole_number(value, word[0]))
        elif name in ("shift", "sound") or (name == "instrument" and re.match(r"[=^_]?.\b", value)):
            raise TuneError(f"{word[0]} is not ABC 2.1. Use transpose= with semitones.")
    return setting


def whole_number(text: str, field: str) -> int:
    if not re.fullmatch(r"[+-]?\d{1,2}", text):
        raise TuneError(f"{field} needs a small whole number. Correct it.")
    return int(text)


def metre_of(field: str) -> tuple[int, int] | None:
    text = field.replace(" ", "")
    if not text or text.lower().startswith(("none", "free", "frei")):
        return None
    if text.upper() in ("C", "C|"):
        return (2, 2) if "|" in text else (4, 4)
    if found := re.fullmatch(r"\(?(\d{1,3}(?:\+\d{1,3})*)\)?/(1|2|4|8|16|32|64)[^\d/|]*", text):
        beats = sum(map(int, found[1].split("+")))
        return (beats, int(found[2])) if beats else None
    raise TuneError(f"M:{field} is not a metre. Write one such as M:6/8, M:C or M:none.")


def unit_of(text: str) -> Fraction:
    found = re.fullmatch(r"([1-9]\d?)(?:\s*/\s*([1-9]\d{0,2}))?", text)
    if not found or not (found[2] or text == "1"):
        raise TuneError(f"L:{text} is not a length. Write one such as L:1/8.")
    return Fraction(4 * int(found[1]), int(found[2] or 1))


def tempo_of(text: str, unit: Fraction) -> float | None:
    """Quarter notes a minute, if it gives a number."""
    text = re.sub(r'"[^"]*"', "", text).strip()
    if not (found := re.fullmatch(r"(?:(.*)=)?\D*(\d{1,4})(\D.*)?", text)):
        return None
    if (found[3] or "").startswith("/"):
        raise TuneError(f"Q:{text} is not a tempo. Write one such as Q:1/4=120.")
    beats = re.findall(r"(\d{1,3})/([1-9]\d{0,2})", found[1] or "")
    beat = sum(Fraction(4 * int(above), int(below)) for above, below in beats)
    # The old forms count unit lengths, as in Q:C3=120, and a bare number is taken as abc2midi does.
    units = re.fullmatch(r"[CL]([1-9]?)\s*", found[1] or "")
    return float(int(found[2]) * (beat or (unit * int(units[1] or 1) if units else 1))) or None


def parts_in(text: str) -> str:
    """The header's `P:` written out, so that A(BC)2 is ABCBC. Empty if it is only a remark."""
    text = re.sub(r"[.\s]", "", text)
    if not re.fullmatch(r"(\(*[A-Z]\d{0,3}(\)\d{0,3})*)+", text):
        return ""
    groups, last = [""], ""
    for token in re.findall(r"\d+|.", text):
        if token == "(":
            groups.append("")
        elif token.isdigit():
            groups[-1] += last * (int(token) - 1)
        else:
            last = token if token != ")" else groups.pop() if len(groups) > 1 else ""
            groups[-1] += last
        if len(groups[-1]) > MOST_PARTS:
            raise TuneError(f"P: plays over {MOST_PARTS:,} parts. Shorten it.")
    return "".join(groups)
