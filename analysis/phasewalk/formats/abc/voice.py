"""One voice, built up symbol by symbol."""

import re
from collections.abc import Sequence
from fractions import Fraction

from phasewalk.formats.abc.fields import ALTERS
from phasewalk.formats.abc.tune import Bar, Event, Setting, Tone, TuneError
from phasewalk.formats.abc.tunebook import plain
from phasewalk.formats.scores.lyrics import SYLLABLES

#: On a bar line, these belong to the bar that follows.
LEADING = re.compile(r"(?i)\W*segno\W*")


class Voice:
    def __init__(self, setting: Setting) -> None:
        self.setting, self.bars = setting, [Bar()]
        #: Gathers what is written before the next note.
        self.coming = Event([], Fraction(), setting)
        self.last: Event | None = None
        self.in_grace = False
        self.accidentals: dict[tuple[str, int | None], int] = {}
        #: For each layer, the tones that are tied to its next note.
        self.ties: dict[int, list[Tone]] = {}
        #: What a broken rhythm does to the next note's length.
        self.stretch = Fraction(1)
        #: This bar has one between unequal notes, which ABC leaves undefined.
        self.is_doubtful = False
        #: The tones that were tied into the first ending, and so into the others.
        self.tied_into_endings: list[Tone] = []
        self.tuplet, self.tuplet_left = (1, 1), 0
        #: The notes that `w:` lines set words to, each with the index of its bar.
        self.sung: list[tuple[int, Event]] = []
        self.verse = 0
        #: How often the latest start sign says that its section is played.
        self.turns = 2

    @property
    def is_on_bar_line(self) -> bool:
        return not any(self.bars[-1].layers)

    def tone(self, accidental: str, letter: str, marks: str) -> Tone:
        setting, step = self.setting, letter.upper()
        octave = 4 + letter.islower() + marks.count("'") - marks.count(",")
        octave += setting.octave + setting.clef_octave
        if not 0 <= octave <= 9:
            raise TuneError(f"{letter}{marks} is beyond MIDI's pitches. Correct its octave.")
        reach = step, octave if setting.propagation == "octave" else None
        waiting = () if self.in_grace else self.ties.get(len(self.bars[-1].layers), ())
        held = [tone for tone in waiting if (tone.letter, tone.octave) == (step, octave)]
        if accidental:
            alter = ALTERS[accidental]
            if setting.propagation != "not":
                self.accidentals[reach] = alter
        else:
            alter = held[0].alter if held else self.accidentals.get(reach, setting.key.alter(step))
        return Tone(step, octave, alter, held=any(tone.alter == alter for tone in held))

    def add(self, tones: list[Tone], units: Fraction, *, hidden: bool = False) -> None:
        event, self.coming = self.coming, Event([], Fraction(), self.setting)
        event.tones, event.setting, event.hidden = tones, self.setting, hidden
        event.length, event.grace = units * self.setting.unit, self.in_grace
        layers = self.bars[-1].layers
        layers[-1].append(event)
        if event.grace:
            self.coming.apart = event.apart
            return
        if self.stretch != 1 and self.last:
            self.is_doubtful |= self.last.length != event.length * (2 - self.stretch)
        event.length, self.stretch = event.length * self.stretch, Fraction(1)
        if self.tuplet_left:
            self.tuplet_left -= 1
            event.tuplet = self.tuplet
            event.tuplet_edge += "" if self.tuplet_left else "stop"
        # A tie to another pitch was meant as a slur, unless a repeat leads elsewhere from it.
        before = self.bars[max(len(self.bars) - 2, 0)]
        repeats = len(layers[-1]) == 1 and (before.times or self.bars[-1].starts_ending)
        held = {(tone.letter, tone.octave) for tone in tones if tone.held}
        for tone in self.ties.get(len(layers), ()):
            tone.tied = bool(repeats) or (tone.letter, tone.octave) in held
        self.last, self.ties[len(layers)] = event, [tone for tone in tones if tone.tied]
        if tones and len(layers) == 1:
            if self.verse:
                self.sung, self.verse = [], 0
            self.sung.append((len(self.bars), event))

    def tie(self) -> None:
        if self.last and not self.in_grace:
            for tone in self.last.tones:
                tone.tied = True
            self.ties[len(self.bars[-1].layers)] = self.last.tones

    def break_rhythm(self, signs: str) -> None:
        if self.in_grace:
            return
        if self.last is None:
            raise TuneError(f"{signs} has no note before it. Remove it.")
        short = Fraction(1, 2 ** len(signs))
        first, self.stretch = (2 - short, short) if signs[0] == ">" else (short, 2 - short)
        self.last.length *= first

    def start_tuplet(self, notes: int, time: int, count: int) -> None:
        if self.in_grace:
            return
        if self.tuplet_left:
            raise TuneError("A tuplet starts inside another. Write their lengths as fractions.")
        beats = self.setting.metre[0] if self.setting.metre else 4
        is_compound = beats > 3 and beats % 3 == 0
        usual = 3 if notes in (2, 4, 8) or (is_compound and notes not in (3, 6)) else 2
        self.tuplet, self.tuplet_left = (notes, time or usual), count or notes
        self.coming.tuplet_edge = "start"

    def rest_for(self, bars: int, *, hidden: bool) -> None:
        if not self.setting.metre:
            raise TuneError("A rest of whole bars needs a metre. Add an M: field.")
        for n in range(bars):
            if not self.is_on_bar_line:
                self.bar_line("|")
            self.bars[-1].rests = 0 if n or hidden or bars == 1 else bars
            self.add([], 4 * Fraction(*self.setting.metre) / self.setting.unit, hidden=hidden)

    def overlay(self) -> None:
        self.bars[-1].layers.append([])
        self.accidentals = {}

    def bar_line(self, sign: str) -> None:
        """Bar lines with no note between them count as one."""
        self.accidentals = {}
        self.close_bar()
        core = sign.strip(":")
        before = len(sign) - len(sign.lstrip(":")) if core else len(sign) // 2
        after = len(sign) - len(sign.rstrip(":")) if core else before
        # ::| plays three times only after |::, since it is also typed for :: and a bar line.
        times, self.turns = min(before + 1, self.turns), max(after + 1, 2 if before else self.turns)
        self.bars[-1].opens |= bool(after)
        if len(self.bars) > 1:
            ended = self.bars[-2]
            ended.times = max(ended.times, before and times)
            if len(core) > 1:
                ended.line = "none" if core == "[|]" else "final" if "]" in core else "double"

    def close_bar(self) -> None:
        bar, coming = self.bars[-1], self.coming
        if not any(not event.grace for layer in bar.layers for event in layer):
            return
        metre, is_doubtful, self.is_doubtful = self.setting.metre, self.is_doubtful, False
        if is_doubtful and metre and bar.beats != 4 * Fraction(*metre):
            raise TuneError(
                "A > or < joins notes of unequal length, and the bar does not add up. "
                "Write their lengths out."
            )
        bar.layers = [layer for layer in bar.layers if layer]
        for marks, prefix in ((coming.decorations, "!"), (coming.texts, '"')):
            bar.closing += [prefix + mark for mark in marks if not LEADING.fullmatch(mark)]
            marks[:] = filter(LEADING.fullmatch, marks)
        self.bars.append(Bar())

    def start_ending(self, passes: Sequence[int]) -> None:
        self.close_bar()
        self.bars[-1].starts_ending = tuple(passes)
        if 1 in passes:
            self.tied_into_endings = self.ties.get(1, [])
        else:
            self.ties[1] = [*self.ties.get(1, ()), *self.tied_into_endings]

    def change(self, setting: Setting) -> None:
        if setting.key != self.setting.key:
            self.accidentals = {}
        self.setting = setting

    def sing(self, words: str) -> None:
        self.verse += 1
        place, within_word = 0, False
        for token in re.findall(r"((?:\\.|[^\s\\_*|-])+)(-?)|([-_*|])", words):
            syllable, hyphen, sign = token
            if sign == "|":
                while 0 < place < len(self.sung) and self.sung[place][0] == self.sung[place - 1][0]:
                    place += 1
                continue
            if syllable and place < len(self.sung):
                kind = SYLLABLES[within_word][bool(hyphen)]
                text = plain(re.sub(r"(?<!\\)~", " ", syllable).replace("\\-", "-"))
                self.sung[place][1].lyrics[self.verse] = text, kind
                within_word = bool(hyphen)
            place += 1

    def finished(self) -> list[Bar]:
        self.close_bar()
        return self.bars[:-1]
