"""Fits the critic to the stored verdicts, and the feel's guess to the scenes. Writes the weights.

python -m tools.fitting.compose
"""

import gzip
import json
from collections import defaultdict
from itertools import islice, product
from random import Random

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from benchmarks.tools import require_collection
from phasewalk.compose.critic import labels_of, traits_of
from phasewalk.compose.drafts import Draft
from phasewalk.compose.feel import SIGNS, facts_of, likeness
from phasewalk.idioms import own_idioms
from phasewalk.plans.readings import band_of
from phasewalk.variation.settings import resolve
from tools.pages import ROOT
from tools.trial import makers
from tools.trial.loops import ROLES
from tools.trial.scenes import is_set_aside, scenes_named, songs, whole_band, written_scenes

PATH = ROOT / "analysis" / "phasewalk" / "compose" / "weights.json"
WORTH = {"keep": 1, "indifferent": 0, "bin": -1}
#: The ridge's penalties: on traits scaled to one deviation, and on a single figure's own weight.
PENALTY, FIGURE_PENALTY = 150, 6
FOLDS, SONGS = 5, 400
#: For the feel: the songs' weight beside the loops', and the penalties.
SONGS_SHARE, SIGN_PENALTY, FACT_PENALTY = 0.3, 0.001, 0.004
#: The collection names no genres, so any of these is right for a song, by whether it is electronic.
SONG_FEELS = {
    "pop or rock song": ("pop", "rock", "ballad", "funk"),
    "electronic or game song": ("pop", "house", "techno", "dnb", "hiphop", "rock", "funk"),
}


def stored_verdicts(kind):
    for path in sorted((ROOT / "tools" / "trial" / "verdicts").glob(f"{kind}-*.jsonl.gz")):
        with gzip.open(path, "rt", encoding="utf-8") as file:
            yield from (json.loads(line) | {"round": path.name} for line in file)


def fit_critic():
    """A judge's mood and a band's difficulty are the same for an item's options, so each option
    is set against the others of its item."""
    items = defaultdict(list)
    for row in stored_verdicts("parts"):
        items[row["role"], row["scene"], row["round"]].append(row)
    scenes, models = scenes_named({scene for _, scene, _ in items}), {}
    for role in ROLES:
        traits, worths, groups = [], [], []
        for number, ((own, scene, _), rows) in enumerate(items.items()):
            if own == role:
                settings = resolve({"takes": 1, "feel": "pop"})
                ((_, context),) = makers.readings(scenes[scene], role, settings, Random(0))
                for row in rows:
                    draft = Draft(np.array(row["notes"]), row["gesture"], tuple(row["idea"]))
                    measured = traits_of(role, [draft], context, row["feel"])
                    labels = dict.fromkeys(labels_of(draft, row["feel"]), 1)
                    traits.append({name: own[0] for name, own in measured.items()} | labels)
                    worths.append(WORTH[row["verdict"]])
                    groups.append((number, sum(scene.encode()) % FOLDS))
        models[role] = (
            ridge(role, traits, np.array(worths, float), *np.array(groups).T) if traits else {}
        )
    return models


def ridge(role, traits, worths, items, folds):
    names = sorted({name for each in traits for name in each})
    rows = np.array([[each.get(name, 0) for name in names] for each in traits], float)
    is_figure = np.array([":" in name for name in names])
    wanted = 1.0 * worths
    for item in np.unique(items):
        rows[items == item] -= rows[items == item].mean(axis=0)
        wanted[items == item] -= wanted[items == item].mean()
    penalties = np.diag(np.where(is_figure, FIGURE_PENALTY, PENALTY * (rows.var(axis=0) + 1e-3)))

    def solved(some):
        return np.linalg.solve(rows[some].T @ rows[some] + penalties, rows[some].T @ wanted[some])

    scores = np.zeros(len(rows))
    for fold in range(FOLDS):
        scores[folds == fold] = rows[folds == fold] @ solved(folds != fold)
    best = np.concatenate(
        [worths[items == n][np.argsort(-scores[items == n])[:2]] for n in np.unique(items)]
    )
    print(
        f"{role}: {len(rows)} verdicts, {np.mean(worths > 0):.0%} kept. On other scenes, the best "
        f"two of an item: {np.mean(best > 0):.0%} kept, {np.mean(best < 0):.0%} binned"
    )
    return dict(zip(names, solved(folds >= 0), strict=True))


def fit_feel():
    idioms = own_idioms()
    loops = [scene for scene in written_scenes() if not is_set_aside(scene.name)]
    played = filter(None, map(whole_band, songs(lambda name: not is_set_aside(name))))
    rows = []
    for scenes, share in ((loops, 1), (list(islice(played, SONGS)), SONGS_SHARE)):
        for (number, scene), role in product(enumerate(scenes), ROLES):
            heard = makers.heard_without(scene, role)
            band, right = band_of(heard, heard.scene.bars, 0), scene.feel or SONG_FEELS[scene.genre]
            facts, weight = facts_of(band), share / len(scenes) / len(ROLES)
            is_right = np.isin(list(idioms), right)
            rows.append(
                (likeness(band, idioms), [*facts.values()], is_right, weight, number % FOLDS)
            )
    signs, values, masks, shares, folds = map(np.array, zip(*rows, strict=True))
    penalties = np.repeat([SIGN_PENALTY, FACT_PENALTY], [len(SIGNS), len(facts) * len(idioms)])

    def scores(weights):
        own = weights[len(SIGNS) :].reshape(len(facts), len(idioms))
        return signs @ weights[: len(SIGNS)] + values @ own

    def loss(weights, shares):
        every = scores(weights)
        right = np.where(masks, every, -np.inf)
        errors = (softmax(every, axis=1) - softmax(right, axis=1)) * shares[:, None]
        slopes = np.append(np.einsum("ij,ijk->k", errors, signs), values.T @ errors)
        misses = logsumexp(every, axis=1) - logsumexp(right, axis=1)
        return shares @ misses + penalties @ weights**2, slopes + 2 * penalties * weights

    def solved(some):
        start = np.zeros(len(penalties))
        return minimize(loss, start, (shares * some,), "L-BFGS-B", jac=True).x

    guesses = np.choose(folds, [scores(solved(folds != n)).argmax(axis=1) for n in range(FOLDS)])
    is_right = masks[np.arange(len(masks)), guesses]
    on_loops, on_songs = map(np.mean, np.split(is_right, [len(loops) * len(ROLES)]))
    print(f"feel, on other scenes: right for {on_loops:.0%} of loops, {on_songs:.0%} of songs")
    names = [*SIGNS, *(f"{name}: {fact}" for fact in facts for name in idioms)]
    return dict(zip(names, solved(folds >= 0), strict=True))


def write_weights(models):
    """In place of the stored ones of these names."""
    stored = json.loads(PATH.read_text(encoding="utf-8"))
    for model, weights in models.items():
        own = {name: round(float(w), 3) for name, w in weights.items() if abs(w) >= 0.001}
        stored[model] = dict.fromkeys(SIGNS * (model == "feel"), 0) | own
    PATH.write_text(json.dumps(stored, indent=1) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    require_collection()
    write_weights({"feel": fit_feel(), **fit_critic()})
