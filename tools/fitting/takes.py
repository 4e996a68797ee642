"""Fits the critic's weights for takes to the stored verdicts, and writes them.

python -m tools.fitting.takes
"""

import gzip
import json
from collections import defaultdict

import numpy as np

from benchmarks.tools import require_collection
from phasewalk.compose.edits import Edits
from phasewalk.compose.gestures import GESTURES
from phasewalk.compose.methods import METHODS
from phasewalk.compose.tones import Tone
from phasewalk.idioms import own_idioms
from phasewalk.music.clip import Clip, Note
from phasewalk.music.table import BEAT
from phasewalk.plans.takes import Planner
from phasewalk.variation.hearing import hear
from phasewalk.variation.job import Job
from phasewalk.variation.settings import resolve
from tests.material import DATA
from tools.fitting.compose import FOLDS, WORTH, ridge, stored_verdicts, write_weights
from tools.trial.scenes import is_set_aside, scenes_named

#: Piano has few verdicts of its own, so it learns from these roles' too.
LIKE_PIANO = ("melody", "chords")


def edits_for(clips, role):
    """None if the part is not varied as one passage."""
    settings = resolve({"role": role, "seed": 0})
    hearing = hear(Job(tuple(clips.values()), (list(clips).index(role),), (), {}), settings)
    planner, (index,) = (
        Planner(hearing.sources, METHODS["auto"], settings, own_idioms),
        hearing.sources.varied,
    )
    stretches = planner.stretches(index)
    is_plain = len(stretches) == 1 and len(stretches[0].notes) == len(clips[role].notes)
    return planner.pool(index, 0).edits if is_plain else None


def tones_of(edits: Edits, kept, notes):
    """`kept` are the source's tones that stay, and `notes` are as verdicts store them."""
    passage, made = edits.passage, list(kept)
    times, steps = passage.steps.times, np.arange(len(passage.steps.times))
    for pitch, start, length, velocity, origin in notes:
        step, end = np.interp([start * BEAT, (start + length) * BEAT], times, steps)
        step = round(step) if abs(step - round(step)) < 0.3 else round(step, 2)
        made.append(Tone(min(step, len(steps) - 2), pitch, end - step, velocity, origin))
    return sorted(made)


def own_items():
    """Each item's role, scene, and the traits, labels and verdict of each option."""
    items = defaultdict(list)
    for row in stored_verdicts("takes"):
        items[row["role"], row["scene"], row["round"]].append(row)
    scenes = scenes_named({scene for _, scene, _ in items})
    for (role, name, _), rows in items.items():
        if edits := edits_for(scenes[name].clips, role):
            options = []
            for row in rows:
                kept = [tone for tone in edits.passage.notes if tone.origin not in row["gone"]]
                gestures = row["gestures"]
                words = row["idea"] if len(row["idea"]) == len(gestures) else [""] * len(gestures)
                traits = edits.traits(tones_of(edits, kept, row["notes"]), gestures, words)
                options.append((traits, edits.labels(gestures), WORTH[row["verdict"]]))
            yield role, name, options


def earlier_items():
    """The same for the collection's verdicts on 0.2.0, whose gestures are gone."""

    def clip(role, notes, tempo):
        own = (Note(pitch, step / 4, length / 4) for step, pitch, length in notes)
        return Clip(tuple(own), 16, name=role, percussion=role == "drums", tempos=((0, tempo),))

    with gzip.open(DATA / "verdicts" / "takes-0.2.0.jsonl.gz", "rt", encoding="utf-8") as file:
        for item in map(json.loads, file):
            role, name = item["role"], str(item["scene"])
            clips = {
                r: clip(r, n, item["tempo"])
                for r, n in {**item["band"], role: item["source"]}.items()
            }
            if not is_set_aside(name) and (edits := edits_for(clips, role)):
                options = []
                for take in item["takes"]:
                    tops = {step: pitch for step, pitch, _ in sorted(take["notes"])}
                    line = next(iter(edits.passage.tune), 0)
                    notes = [
                        (p, n / 4, size / 4, 100, line if tops[n] == p else -1)
                        for n, p, size in take["notes"]
                    ]
                    options.append(
                        (
                            edits.traits(tones_of(edits, [], notes), [], []),
                            {},
                            WORTH[take["verdict"]],
                        )
                    )
                yield role, name, options


def fit():
    items, models = [*own_items(), *earlier_items()], {}
    for role in ("drums", "bass", "chords", "melody", "piano"):
        own = [item for item in items if item[0] in (role, *LIKE_PIANO * (role == "piano"))]
        rows = [
            (traits, labels, worth, number, sum(name.encode()) % FOLDS)
            for number, (_, name, options) in enumerate(own)
            for traits, labels, worth in options
        ]
        traits, labels, *columns = zip(*rows, strict=True)
        models[f"{role} take"] = ridge(role, traits, *map(np.array, columns))
        models[f"{role} gestures"] = ridge(f"{role}, by gesture", labels, *map(np.array, columns))
    return {
        name: {trait: weight for trait, weight in weights.items() if is_in_use(trait)}
        for name, weights in models.items()
    }


def is_in_use(trait):
    """Verdicts on a gesture that has been deleted still teach the other traits."""
    gesture, is_its_own, _ = trait.partition(": ")
    return not is_its_own or gesture in GESTURES


if __name__ == "__main__":
    require_collection()
    write_weights(fit())
