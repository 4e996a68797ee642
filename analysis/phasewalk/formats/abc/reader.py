"""The lines of one tune as voices of bars. What cannot be read right raises TuneError."""

import re
from collections import Counter
from dataclasses import replace
from fractions import Fraction

from phasewalk.formats.abc import fields
from phasewalk.formats.abc.form import entered_late
from phasewalk.formats.abc.tune import Setting, Tone, Tune, TuneError
from phasewalk.formats.abc.tunebook import FIELD, Lines, plain, title_in
from phasewalk.formats.abc.voice import Voice
from phasewalk.music.clip import MAX_BEATS, MAX_NOTES

LENGTH = r"\d{0,5}(?:/\d{0,5}){0,7}"
PASSES = r"\d{1,2}(?:[,-]\d{1,2})*"
SYMBOL = re.compile(
    "|".join(
        f"(?P<{kind}>{pattern})"
        for kind, pattern in {
            "note": rf"(?P<sign>\^\^?|__?|=|)(?P<step>[A-Ga-g])(?P<up>[,']*)(?P<units>{LENGTH})",
            "space": r"[\s$]+",
            "field": r"\[[A-Za-z]:[^\]]*\]",
            "ending": rf"\[{PASSES}\.?|(?<=\|) ?{PASSES}\.?",
            "bar": r":*(?:\[\|\]|\[?\|[|\]]*)(?::+(?![:|]))?|::+|:\]",
            "rest": rf"[zx]{LENGTH}",
            "rests": r"[ZX]\d{0,5}",
            "text": r'"(?:\\"[AEIOUaeiou]|[^"])*"',
            "decoration": r"![^!\s|\[\]:]*!|\+[^+\s|\[\]:]*\+",
            "tuplet": r"\((?:[1-9]\d|[2-9])(?::\d{0,2}){0,2}",
            "broken": r">{1,3}|<{1,3}",
            "chord": r"\[",
            "chord_end": rf"\]{LENGTH}",
            "microtone": r"[\^_][\d/]+[A-Ga-g]",
            "overlays": r"\(&",
            "silent": r"y[\d.]*|[`\\!#*;?@]|\.(?=[(|-])",
            "shorthand": r"[.~H-Wh-w]",
            "mark": r"[-&)}]|\([,']?|\{/?",
            "other": r".",
        }.items()
    )
)
SHORTHANDS = {
    **{".": "staccato", "~": "roll", "H": "fermata", "L": "accent", "M": "mordent", "O": "coda"},
    **{"P": "uppermordent", "S": "segno", "T": "trill", "u": "upbow", "v": "downbow"},
}
#: Directives that change which notes sound, in ways that are not followed.
UNREAD = re.compile(r"abc-include|percmap|voicemap|MIDI[ =]+drummap|transpose|repeat\b")
#: A field that changes the notes, typed in a way that would be passed over as free text.
MISTYPED = re.compile(
    r"[klqv]:|m:[^=]*$|[KLMQ](\s+:|\s*[=\uff1a]|\s+\d)|(?i:key|met(er|re)|time|tempo|length)\s*:"
)
#: Directions whose letters are all valid notes, rests and decorations.
DIRECTION = re.compile(r"(?<![^\s|\]:])D\.[CS]\.(?!\S)|(?:(?<=:\|)|(?<=:\| ))x\d$")


def read_tune(lines: Lines) -> Tune:
    reader, gap = _Reader(), False
    for number, line in _joined(lines):
        try:
            if not line:
                gap = reader.count > 0
            elif not gap:
                reader.read(line)
            elif not FIELD.match(line) and _is_music(line):
                raise TuneError(
                    "An empty line ends the tune above this music. "
                    "Remove it, or start another tune with X:."
                )
        except TuneError as error:
            raise TuneError(f"Line {number}: {error}") from None
    voices = entered_late(
        [(voice.finished(), reader.entries.get(name, {})) for name, voice in reader.voices.items()]
    )
    if not any(event.tones for v in voices for bar in v for layer in bar.layers for event in layer):
        raise TuneError("It has no notes. Add them below its K: field.")
    return Tune(voices, title_in(lines), reader.composer, reader.order)


def _joined(lines: Lines) -> Lines:
    """A field goes on in a `+:` line, and words in the `w:` line after a backslash."""
    joined: Lines = []
    for number, line in lines:
        before = joined[-1][1] if joined else ""
        goes_on = line.startswith("w:") and before.startswith("w:") and before.endswith("\\")
        if goes_on or (line.startswith("+:") and FIELD.match(before)):
            joined[-1] = joined[-1][0], before.rstrip("\\") + " " + line[2:]
        else:
            joined.append((number, line))
    return joined


def _is_music(line: str) -> bool:
    symbols = list(SYMBOL.finditer(line))
    kinds = Counter(symbol.lastgroup for symbol in symbols)
    letters = sum(s.lastgroup == "shorthand" and s[0] not in SHORTHANDS for s in symbols)
    if kinds["bar"]:
        return not kinds["other"] and kinds["note"] > 3 * letters
    return kinds["note"] > 3 and kinds.keys() <= {"note", "rest", "space"}


def _units(text: str) -> Fraction:
    above, *below = text.split("/")
    numbers = [int(above or 1), *(int(number or 2) for number in below)]
    if 0 in numbers:
        raise TuneError(f"{text} is not a length. Correct it.")
    units = Fraction(numbers[0])
    for number in numbers[1:]:
        units /= number
    return units


class _Reader:
    def __init__(self) -> None:
        #: What a voice starts with.
        self.common = Setting()
        self.in_header, self.has_unit = True, False
        self.voices: dict[str, Voice] = {}
        #: The header's `V:` fields, which take effect after its `K:`, and what follows each.
        self.declared: dict[str, list[tuple[str, str]]] = {}
        self.current: str | None = None
        self.shorthands = dict(SHORTHANDS)
        self.composer = self.order = self.tempo = ""
        #: The part that starts with the next note, in whichever voice that is.
        self.label = ""
        #: The bar on which the latest part starts, and for each voice where it came to each part.
        self.part_start = 0
        self.labels: set[str] = set()
        self.entries: dict[str, dict[int, int]] = {}
        self.chord: list[tuple[Tone, Fraction]] | None = None
        self.count = 0

    @property
    def voice(self) -> Voice:
        if self.current is None:
            self.current = next(iter(self.declared), "1")
        if self.current not in self.voices:
            self.voices[self.current] = Voice(self.common)
            for name, value in self.declared.get(self.current, ()):
                self._field(name, value)
        return self.voices[self.current]

    def read(self, line: str) -> None:
        found = FIELD.match(line)
        if (found or self.in_header) and MISTYPED.match(line):
            raise TuneError(
                f"{line} is not a field. Write a capital letter and a colon, as in M:3/4 or L:1/8."
            )
        # A line of music can start with a note and a repeat sign, as in A:|.
        if found and not re.match(r"[A-Ga-gxz]:[|:]", line):
            if not self.in_header and re.match(r'[A-GPQV]:[^"]*\|', line):
                raise TuneError(f"Music follows {line[:2]} on its line. Move it to the next line.")
            self._field(found[1], found[2].strip())
        elif not self.in_header:
            self._music(line)
        elif _is_music(line):
            raise TuneError("Music comes before the K: field. Add one above it, such as K:C.")

    def _field(self, name: str, value: str) -> None:
        if name == "V":
            self._turn_to(*[*value.split(maxsplit=1), "", ""][:2])
        elif name == "I" and self.in_header and self.declared and value.startswith("MIDI"):
            next(reversed(self.declared.values())).append((name, value))
        elif name in "KMLI":
            self._set(name, value)
        elif name == "Q" and not self.count:
            # Checked here, to name this line. Its beat may depend on a later L:.
            fields.tempo_of(value, self.common.unit)
            self.tempo = value
        elif name == "Q":
            self.voice.coming.tempo = fields.tempo_of(value, self.voice.setting.unit)
        elif name == "P" and self.in_header:
            self.order = value
        elif name == "P":
            self._start_part(value)
        elif name == "C":
            self.composer = self.composer or plain(value)
        elif name == "w" and self.count:
            self.voice.sing(value)
        elif name == "U":
            symbol, _, meaning = value.partition("=")
            self.shorthands[symbol.strip()] = meaning.strip().strip("!+")
        elif name == "m" and not value.startswith("~"):
            # Those for ~ spell out an ornament, which is read as its plain note.
            raise TuneError("Macros (m:) are not read. Write their notes out.")

    def _turn_to(self, name: str, properties: str) -> None:
        if self.in_header:
            self.declared.setdefault(name, []).append(("V", f"{name} {properties}"))
        else:
            self.current = name
            self.voice.change(fields.with_properties(self.voice.setting, properties))

    def _start_part(self, label: str) -> None:
        if label not in self.labels:
            self.labels.add(label)
            self.part_start = max((len(v.bars) - 1 for v in self.voices.values()), default=0)
        self.label = plain(label)

    def _set(self, name: str, value: str) -> None:
        """Before the first voice or note, a field holds for every voice."""
        for_all = self.in_header or self.current is None
        setting = self.common if for_all else self.voice.setting
        if name == "K":
            setting = fields.with_key(setting, value)
        elif name == "L":
            setting, self.has_unit = replace(setting, unit=fields.unit_of(value)), True
        elif name == "I":
            setting = _instructed(setting, value)
        else:
            setting = replace(setting, metre=fields.metre_of(value))
            if self.in_header and not self.has_unit:
                is_short = setting.metre and Fraction(*setting.metre) < Fraction(3, 4)
                setting = replace(setting, unit=Fraction(1, 4 if is_short else 2))
        if for_all:
            self.common = setting
        else:
            self.voice.change(setting)
        self.in_header &= name != "K"

    def _music(self, line: str) -> None:
        for place, symbol in enumerate(SYMBOL.finditer(line)):
            kind, text = symbol.lastgroup or "", symbol[0]
            if kind == "field":
                self._field(text[1], text[3:-1].strip())
                continue
            self._check_meant(symbol)
            voice = self.voice
            if not place:
                voice.coming.apart = voice.coming.starts_line = True
            if kind == "note":
                self._note(voice, symbol)
            elif not self._beside_a_note(voice, kind, text):
                self._between_notes(voice, kind, text)
        if self.chord is not None or (self.voices and self.voice.in_grace):
            raise TuneError("A chord or a group of grace notes is not closed. Add its ] or }.")

    def _check_meant(self, symbol: re.Match[str]) -> None:
        """ABC can read nearly any word as notes and decorations."""
        line, text, (start, end) = symbol.string, symbol[0], symbol.span()
        if symbol.lastgroup == "note" and line.startswith("#", end):
            raise TuneError(f"{text}# is not a note. Write the sharp first, as ^{text}.")
        is_stray = symbol.lastgroup == "shorthand" and text not in self.shorthands
        # Tunebooks put i, k and capitals before notes without defining them.
        if is_stray and (text.isupper() or text in "ik"):
            is_stray = not (line[end : end + 1].strip() or line.endswith(("|", "| "), 0, start))
        if is_stray or DIRECTION.match(line, start):
            word = next(w[0] for w in re.finditer(r"[^\s|]+", line) if w.end() > start)
            raise TuneError(f"{word} is not music. Put words in quotes, or after a %.")

    def _note(self, voice: Voice, symbol: re.Match[str]) -> None:
        self._count(voice, 1)
        tone, units = voice.tone(*symbol.group("sign", "step", "up")), _units(symbol["units"])
        if self.chord is None:
            voice.add([tone], units)
        else:
            self.chord.append((tone, units))

    def _count(self, voice: Voice, more: int) -> None:
        if not self.count:
            voice.coming.tempo = fields.tempo_of(self.tempo, voice.setting.unit)
        self.count += more
        if self.count > MAX_NOTES or len(voice.bars) + more > MAX_BEATS // 4:
            raise TuneError(
                f"It has over {MAX_NOTES:,} notes or {MAX_BEATS // 4:,} bars. Split it into tunes."
            )
        if self.label:
            if self.order and len(self.label) == 1:
                voice.close_bar()
            voice.bars[-1].label, self.label = self.label, ""
        entries = self.entries.setdefault(self.current or "", {})
        entries.setdefault(self.part_start, len(voice.bars) - 1)

    def _beside_a_note(self, voice: Voice, kind: str, text: str) -> bool:
        """What may also stand inside a chord."""
        if kind == "space":
            voice.coming.apart |= self.chord is None
        elif kind == "text":
            voice.coming.texts.append(plain(text[1:-1]))
        elif kind == "shorthand":
            voice.coming.decorations.append(self.shorthands.get(text, ""))
        elif kind == "decoration":
            # Before ABC 2.0, plus signs enclosed a chord. +f+ and +ff+ are dynamics.
            notes = rf"(?:[=^_]*[A-Ga-g][,']*{LENGTH}-?){{2,}}"
            if text[0] == "+" and re.fullmatch(notes, text[1:-1]) and text.strip("+f"):
                self._music(f"[{text[1:-1]}]")
            else:
                voice.coming.decorations.append(text[1:-1])
        elif text == "-" and self.chord:
            self.chord[-1][0].tied = True
        elif kind == "mark" and text[0] == "(":
            voice.coming.slurs_opened += 1
        elif text == ")":
            if slurred := (
                voice.coming
                if self.chord
                else next(reversed(voice.bars[-1].layers[-1]), voice.last)
            ):
                slurred.slurs_closed += 1
        else:
            return kind == "silent"
        return True

    def _between_notes(self, voice: Voice, kind: str, text: str) -> None:
        if kind == "chord_end" and self.chord:
            # A chord lasts as long as its first note.
            notes, self.chord = self.chord, None
            voice.add([tone for tone, _ in notes], notes[0][1] * _units(text[1:]))
        elif self.chord is not None or (voice.in_grace and kind in ("bar", "ending", "rests")):
            raise TuneError(f"{text} stands inside a chord or grace notes. Close them before it.")
        elif kind == "chord":
            self.chord = []
        elif kind == "bar" or (text == "]" and voice.is_on_bar_line):
            voice.bar_line(text.replace(":]", ":|]"))
        elif kind == "ending":
            ranges = (re.findall(r"\d+", part) for part in text.split(","))
            voice.start_ending([n for r in ranges for n in range(int(r[0]), int(r[-1]) + 1)])
        elif kind == "rest":
            self._count(voice, 1)
            voice.add([], _units(text[1:]), hidden=text[0] == "x")
        elif kind == "rests":
            self._count(voice, int(text[1:] or 1))
            voice.rest_for(int(text[1:] or 1), hidden=text[0] == "X")
        elif kind == "tuplet":
            voice.start_tuplet(*(int(n or 0) for n in f"{text[1:]}::".split(":")[:3]))
        elif kind == "broken":
            voice.break_rhythm(text)
        elif text == "-":
            voice.tie()
        elif text == "&":
            voice.overlay()
        elif kind == "mark":
            voice.in_grace = text != "}"
        elif kind == "microtone":
            raise TuneError(f"{text} is a microtone. Write it as a semitone.")
        elif kind == "overlays":
            raise TuneError("(& over several bars is not read. Use & in each bar.")
        else:
            raise TuneError(f"{text} means nothing there in ABC 2.1. Correct or remove it.")


def _instructed(setting: Setting, text: str) -> Setting:
    """After an `I:` field or a `%%` directive."""
    words = text.replace("=", " ").split()
    match words:
        case ["propagate-accidentals", "not" | "octave" | "pitch" as reach]:
            return replace(setting, propagation=reach)
        case ["MIDI", "transpose" | "rtranspose" as kind, number, *_]:
            base = setting.midi_transpose if kind == "rtranspose" else 0
            return replace(setting, midi_transpose=base + fields.whole_number(number, text))
        case ["MIDI", "channel", number, *_]:
            return replace(setting, on_drum_channel=number == "10")
        case ["clef" | "octave" as name, value, *_]:
            return fields.with_properties(setting, f"{name}={value}")
    if found := UNREAD.match(text):
        raise TuneError(f"The directive {found[0]} is not read. Write the notes as they sound.")
    return setting
