"""The options for a missing part: Phasewalk's, the musician's, and a plain rule's."""

from random import Random

from msgspec.structs import replace

from phasewalk import api
from phasewalk.features.listening import analyse_clip, listen
from phasewalk.idioms import own_idioms
from phasewalk.music.bars import bars_of
from phasewalk.music.chord import CHORDS
from phasewalk.music.clip import Note
from phasewalk.music.table import BEAT
from phasewalk.plans.parts import table_of_draft, write_parts
from phasewalk.plans.readings import band_of, feels_for, readings_of
from phasewalk.variation.settings import resolve


def band_without(scene, role):
    return api.Piece(scene.name, tuple(c for other, c in scene.clips.items() if other != role))


def heard_without(scene, role):
    return listen([analyse_clip(c, other) for other, c in scene.clips.items() if other != role])


def shipped(scene, role, seed, feel=None):
    """The default takes, as a user gets them."""
    for take in api.add(role, band_without(scene, role), seed=seed, feel=feel).takes:
        figure = next(word for word in take.idea.split(", ") if word not in own_idioms())
        yield take.parts[-1].clip, {"maker": "phasewalk", "gesture": figure}


def readings(scene, role, settings, rng):
    heard = heard_without(scene, role)
    band = band_of(heard, heard.scene.bars, 0)
    feels = feels_for(band, own_idioms(), settings)
    return readings_of(band, heard.key.key, (), feels, own_idioms(), settings, rng)


def explored(scene, role, seed, count, feel=None):
    """Drafts that the critic might pass over too, with what it needs to learn from them."""
    settings = resolve({"takes": count, "amount": 1, "feel": feel})
    found = readings(scene, role, settings, rng := Random(seed))
    for take in write_parts([role], found, own_idioms(), settings, rng):
        (draft,), (feel, context) = take.drafts, take.reading
        rows = table_of_draft(draft, context.steps, is_pitched=role != "drums").tolist()
        notes = (Note(pitch, a / BEAT, (b - a) / BEAT, loud) for a, pitch, b, loud, *_ in rows)
        facts = {"gesture": draft.gesture, "feel": feel, "idea": draft.idea}
        steps = draft.notes.round(2).tolist()
        yield (
            replace(scene.clips[role], notes=tuple(notes)),
            {"maker": "phasewalk", **facts, "notes": steps},
        )


def by_rule(scene, role, seed):
    """A control: the plainest part that has no wrong notes."""
    own, rng = scene.clips[role], Random(seed)
    progression, notes = heard_without(scene, role).progression, []
    bars = bars_of(own)
    for edge, chord in zip(
        progression.beats.edges.tolist(), progression.chords.tolist(), strict=False
    ):
        beat, classes = int(bars.phase(edge) // bars.pulses[0]), CHORDS[chord].classes[:3]
        pitches = {
            "drums": [42, 38 if beat % 2 else 36],
            "bass": [36 + classes[0]],
            "chords": [60 + classes[0] + (each - classes[0]) % 12 for each in classes],
            "melody": [72 + rng.choice(classes)],
        }
        notes += [Note(pitch, edge / BEAT, 0.9) for pitch in pitches[role]]
    return replace(own, notes=tuple(notes))
