"""Telling a duet's own notes from the player's, where its output is routed back to its input."""

from collections import deque

from phasewalk.duet.messages import (
    Message,
    Seconds,
    Timed,
    Voice,
    releases,
    strikes,
    voice_of,
)

#: A note that is sent may come back through a loopback or a DAW for this long.
ROUND_TRIP = 0.5
#: Messages this close in time may change places on the way.
AT_ONCE = 0.03
#: So many notes that come back prove a loopback.
PROOF = 3


class Loopback:
    """A DAW may change the notes' channel. It keeps their order, so once one has failed to come
    back, a later match is the player's doing. That does not hold once several have come back, since
    an effect on the way may drop some.
    """

    def __init__(self) -> None:
        self._sent = deque[Timed]()
        self._returned: set[Voice] = set()
        self._is_possible, self._returns = True, 0

    def suspect(self) -> None:
        """The routing may have changed since the last answer."""
        self._sent.clear()
        self._is_possible, self._returns = True, min(self._returns, PROOF - 1)

    def sent(self, now: Seconds, message: Message) -> None:
        self._expire(now)
        if strikes(message) and self._is_possible:
            self._sent.append(Timed(now, message))

    def is_own(self, now: Seconds, message: Message) -> bool:
        self._expire(now)
        if releases(message) and voice_of(message) in self._returned:
            self._returned.remove(voice_of(message))
            return True
        for sent in self._sent if strikes(message) else ():
            if sent.time > self._sent[0].time + AT_ONCE and self._returns < PROOF:
                break
            is_alike = sent.message[2] == message[2] or now - sent.time < AT_ONCE
            if sent.message[1] == message[1] and is_alike:
                self._sent.remove(sent)
                self._returns += 1
                self._returned.add(voice_of(message))
                return True
        return False

    def _expire(self, now: Seconds) -> None:
        while self._sent and now - self._sent[0].time > ROUND_TRIP:
            self._sent.popleft()
            if self._returns < PROOF:
                self._sent.clear()
                self._is_possible = False
