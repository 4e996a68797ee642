"""What a duet has learned from the player: the key, and a style that `improvise` plays in."""

from collections import deque

import numpy as np
from msgspec.structs import replace

from phasewalk.features.keys import SIGNATURES
from phasewalk.features.listening import ClipAnalysis, SceneAnalysis, analyse_clip, listen
from phasewalk.features.roles import Role
from phasewalk.music.clip import Clip, Note
from phasewalk.music.key import KEYS, Key
from phasewalk.music.table import Floats, Ints
from phasewalk.prediction.experts import PITCHES
from phasewalk.prediction.mixture import Experts, Mixture, unfitted_gates
from phasewalk.prediction.readout import Adam, Readout, errors
from phasewalk.prediction.reservoir import reservoir
from phasewalk.style import GAPS, PHASES, Style, count_rhythms, in_c

#: The key is that of the last so many beats and notes, unless this share of a call lies outside it.
KEY_BEATS, KEY_NOTES, NEW_KEY = 64, 160, 0.2
#: A key that was heard in so many notes gives way only to one that is this likely, or fits better.
TELLS_KEY, SURE = 8, 0.7
#: The context models count between one and two times this many of the last notes, and as many of
#: a style's. The readout and the rhythms keep something of every note, in a fixed space.
COUNTED = 1500
#: With fewer notes than this, a call teaches more by itself than the style does.
ENOUGH = 40
#: The readout goes this many times over each phrase, with the last few before it.
PASSES, REHEARSED, RATE = 6, 4, 0.01


class Memory:
    def __init__(self, style: Style | None = None) -> None:
        self.notes = 0
        #: The pads that have been heard, and so exist.
        self.pads: set[int] = set()
        self._recent: list[Clip] = []
        self._key: Key | None = None
        self._lines = deque[Ints]()
        self._given = style
        if style:
            own = style.model.experts
            network, self._gate = own.network, style.model.frozen_gate
            readout = Readout(
                own.readout.centre, own.readout.weights.copy(), own.readout.bias.copy()
            )
            self._rhythms = style.rhythms.copy()
        else:
            network = reservoir(200, PITCHES, radius=0.7, leak=0.5, gain=0.3)
            self._gate, shapes = unfitted_gates()[0], (200, (200, PITCHES), PITCHES)
            readout = Readout(*(np.zeros(shape, np.float32) for shape in shapes))
            self._rhythms = np.zeros((2, PHASES, GAPS), np.int64)
        self._library = _some_of(style)
        self._experts = Experts(self._library, network, readout, np.zeros((0, 0), np.float32))
        self._adam = Adam([readout.weights, readout.bias])

    @property
    def style(self) -> Style | None:
        """None until it knows enough."""
        if self.notes < ENOUGH:
            return self._given
        return Style(Mixture(self._experts, self._gate, self._gate), self._rhythms, 1, self.notes)

    def role_of(self, call: Clip) -> Role | None:
        """Drums, if it is played on the pads of a kit that is not on the drum channel."""
        is_known = self.pads and not self._recent and {n.pitch for n in call.notes} <= self.pads
        return "drums" if is_known else None

    def context(self, call: ClipAnalysis) -> tuple[SceneAnalysis, Key]:
        """The call after those before it that share its key, and that key."""
        notes, length = list[Note](), 0.0
        for clip in [*self._before(call), call.clip]:
            notes += [replace(n, start=n.start - clip.start + length) for n in clip.notes]
            length += clip.length
        whole = Clip(tuple(notes), length, metres=call.clip.metres)
        heard = listen([analyse_clip(whole, call.role)])
        if np.count_nonzero(heard.shares) < 3:
            return heard, _plainest_key(heard.shares)
        is_settled = len(notes) - len(call.clip.notes) >= TELLS_KEY
        if self._key and is_settled and heard.key.confidence < SURE:
            # A key holds until it stops fitting, or another is plain.
            held, new = (heard.shares[list(k.classes)].sum() for k in (self._key, heard.key.key))
            return heard, self._key if held >= new - 0.01 else heard.key.key
        return heard, heard.key.key

    def learn(self, call: ClipAnalysis) -> None:
        count_rhythms(self._rhythms, call)
        if not call.is_pitched:
            self.pads |= {*call.heard["pitch"].tolist()}
            self._recent = []
            return
        self._key = key = self.context(call)[1]
        self._recent = [*self._before(call), call.clip]
        self.notes += len(call.top_line)
        self._study(in_c(call.top_line["pitch"], key))

    def _before(self, call: ClipAnalysis) -> list[Clip]:
        if self._key and len(call.heard) >= 4:
            known = {*self._key.classes, *(n.pitch % 12 for n in self._last_notes())}
            used = call.shares > 0
            new = [each for each in np.flatnonzero(used).tolist() if each not in known]
            # Two new notes are a new key too, if they are no chromatic ornaments.
            is_diatonic = (SIGNATURES | ~used).all(axis=1).any()
            if call.shares[new].sum() > NEW_KEY or (len(new) > 1 and is_diatonic):
                return []
        kept, beats, notes = list[Clip](), call.clip.length, len(call.heard)
        for clip in reversed(self._recent):
            if beats >= KEY_BEATS or notes >= KEY_NOTES:
                break
            kept.insert(0, clip)
            beats, notes = beats + clip.length, notes + len(clip.notes)
        return kept

    def _last_notes(self) -> tuple[Note, ...]:
        return self._recent[-1].notes if self._recent else ()

    def _study(self, line: Ints) -> None:
        self._lines.append(line)
        old = self._experts
        if sum(map(len, self._lines)) > 2 * COUNTED:
            while sum(map(len, self._lines)) > COUNTED:
                self._lines.popleft()
            self._experts = Experts(
                [*self._library, *self._lines], old.network, old.readout, old.white
            )
        else:
            for viewpoint in old.viewpoints:
                viewpoint.fit([line])
        lines = list(self._lines)[-REHEARSED:]
        states, pitches = old.network.states_before(lines), np.concatenate(lines)
        for _ in range(PASSES):
            error = errors(old.readout(states), pitches) / len(pitches)
            gradients = [(states - old.readout.centre).T @ error, error.sum(axis=0)]
            self._adam.step(gradients, RATE / 10 if self._given else RATE)


def _plainest_key(shares: Floats) -> Key:
    """For a note or two: one whose tonic is played, and whose chord holds most."""
    return max(KEYS, key=lambda key: shares[list(key.classes[:5:2])].sum() + shares[key.tonic])


def _some_of(style: Style | None) -> list[Ints]:
    """The opening of each piece, or of pieces spread through the library."""
    pieces = style.model.experts.pieces if style else []
    chosen = pieces[:: len(pieces) // 32 + 1]
    return [piece[: 2 * COUNTED // len(chosen)] for piece in chosen]
