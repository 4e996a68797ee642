"""What the user is told about new parts. The device and the monitor reword the guesses."""

from collections.abc import Iterator, Sequence

from phasewalk.compose.context import Context
from phasewalk.errors import counted
from phasewalk.features.listening import ClipAnalysis
from phasewalk.features.names import name_of
from phasewalk.music.key import signature_for
from phasewalk.music.symbols import name_of_symbol
from phasewalk.parameters import CHORDS, FEEL, KIT, PADS, STYLE, TAKES, TEMPO, Settings

#: The chords of this many bars are named.
NAMED_BARS = 8


def chart_of(context: Context) -> str:
    changes, steps, signature = context.changes, context.steps, signature_for(context.key.name)
    bars = []
    for bar in range(min(len(steps.cells), NAMED_BARS)):
        own = changes.at[steps.firsts[bar] : steps.firsts[bar + 1]].tolist()
        # A push is named in the bar that it leads to.
        chords = [chord for chord in dict.fromkeys(own) if own.count(chord) > 2] or own[:1]
        bars.append(" ".join(name_of_symbol(changes.symbol(chord), signature) for chord in chords))
    return " | ".join(bars) + " ..." * (len(steps.cells) > NAMED_BARS)


def guesses(feels: list[str], charts: set[str], count: int, settings: Settings) -> Iterator[str]:
    if len(feels) > 1:
        tried = f"{', '.join(feels[:-1])} and {feels[-1]}"
        yield f"The feel is unsure, so the takes try {tried}. --feel settles it."
    elif settings.read(FEEL) is None:
        yield f"The feel is taken to be {feels[0]}. --feel gives another."
    if len(charts) == 1 and not settings.read(CHORDS):
        chart = charts.pop()
        stop = "" if chart.endswith("...") else "."
        yield f"The chords are taken to be {chart}{stop} --chords gives others."
    if count < settings[TAKES]:
        yield f"This feel gives only {counted(count, 'different take')} here."


def cautions(new: Sequence[ClipAnalysis], context: Context, settings: Settings) -> Iterator[str]:
    """`new` are the empty clips."""
    band, roles = context.band, [clip.role for clip in new]
    for kit in (clip.clip for clip in new if not clip.is_pitched):
        if kit.pads == () and len(name_of(kit).kinds) != 1 and not settings.read(KIT):
            yield "No pad is named for a drum, so the hits are on General MIDI's keys."
    for role in ("bass", "drums"):
        if role in roles and getattr(band, role):
            yield f"The band has its own {role}. Mute one of the two."
    if context.allowed is not None and not context.allowed[60 + context.changes.roots].all():
        yield "The scale lacks some of the chords' roots, so other notes stand in for them."
    unused = {
        "--tempo, since the band has one": settings[TEMPO] > 0 and band.struck.any(),
        "--style, which is for a melody": settings[STYLE] != STYLE.default
        and "melody" not in roles,
        "--pads, which is for drums": settings.read(PADS) and "drums" not in roles,
    }
    yield from (f"Not used: {option}." for option, is_unused in unused.items() if is_unused)
