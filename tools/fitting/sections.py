"""Fits the odds that a section starts at a bar, and the odds of each length."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from phasewalk.features.form import boundary_signs, find_sections
from tools.fitting.chords import heard

LONGEST_COUNTED, LENGTH_WEIGHT, STRENGTH = 33, 0.7, 5.0


def parts_and_lines(annotated):
    scene = heard(annotated)
    return [clip.heard for clip in scene.clips], scene.scene.bars.lines[:-1]


def fit(pieces):
    signs, labels, shares, lengths = [], [], [], np.ones(LONGEST_COUNTED + 1)
    for annotated in (each for each in pieces if each.boundaries):
        found = boundary_signs(*parts_and_lines(annotated))[1:]
        signs.append(found)
        labels += [bar in annotated.boundaries for bar in range(1, len(found) + 1)]
        shares += [1 if annotated.corpus == "pop" else 0.5] * len(found)
        gaps = np.diff([*annotated.boundaries, len(found) + 1]).clip(0, LONGEST_COUNTED)
        np.add.at(lengths, gaps, shares[-1])
    model = LogisticRegression(C=STRENGTH, fit_intercept=False, max_iter=2000)
    model.fit(np.vstack(signs), labels, shares)
    return {"signs": model.coef_[0], "lengths": LENGTH_WEIGHT * np.log(lengths / lengths.mean())}


def hits(annotated, weights):
    """How many boundaries are found to within a bar, and how many are true and found in all."""
    parts, lines = parts_and_lines(annotated)
    found = [bar for bar, _ in find_sections(parts, lines, 0 * lines, weights=weights)[1:]]
    total, right = len(found) + len(annotated.boundaries), 0
    for bar in annotated.boundaries:
        if near := [each for each in found if abs(each - bar) <= 1]:
            found.remove(near[0])
            right += 1
    return right, total
