"""Songs made from the loops that are set aside: how like the musicians' own, and how fast."""

from functools import cache
from itertools import accumulate, islice

import numpy as np
from msgspec.structs import replace

from benchmarks.adding import RELEASE, real_bands, timer
from benchmarks.song_measures import (
    SECTION_BARS,
    changes,
    crashes_on,
    fills_before,
    layering,
    parts_of,
    tells,
)
from benchmarks.tools import percent, require_collection
from phasewalk.music.clip import Clip, Note
from tools.pages import table
from tools.trial.arrangements import arranged, contrast_after
from tools.trial.loops import ROLES
from tools.trial.scenes import BEAT, Scene, excerpt, is_set_aside, songs, whole_band, written_scenes

SONGS, WHOLE_SONGS, TIMED = 150, 60, 20
LEAST_BARS = 48
#: Real songs are measured over as many bars as ours usually have.
USUAL_BARS = 78
#: At 393 boundaries that 47 MIDI files mark. The collection has no markers to count them by.
MARKED = {"Boundaries with a fill": "42%", "Boundaries with a crash": "51%"}
#: Reads a line of JSON for each band, and answers with its seconds. Either version can run it.
TIMER = """
import sys, time, msgspec
from phasewalk import api
for line in sys.stdin:
    band = api.Piece("band", msgspec.json.decode(line, type=tuple[api.Clip, ...]))
    started = time.process_time()
    api.arrange(band, bars=96, seed=1)
    print(time.process_time() - started, flush=True)
"""


@cache
def real_songs(wanted):
    """Each with the scene of its first eight bars of the whole band, and its own contrast."""
    require_collection()
    found = []
    for song in songs(wanted):
        if song["bars"] >= LEAST_BARS and (opening := whole_band(song)):
            first = int(opening.name.partition("@")[2])
            if own := contrast_after(song, first):
                found.append((song, excerpt(song, first, SECTION_BARS), own))
        if len(found) == SONGS:
            break
    return found


def loop_of(scene):
    """Its first four bars, if they repeat."""
    bars = [part.bars(SECTION_BARS) for part in parts_of(scene.clips).values()]
    if any(each[:4] != each[4:] for each in bars):
        return scene
    clips = {
        role: replace(clip, notes=tuple(n for n in clip.notes if n.start < 16), length=16)
        for role, clip in scene.clips.items()
    }
    return Scene(scene.name, scene.genre, scene.feel, clips)


@cache
def pairs(wanted):
    """For the musicians, and then for Phasewalk: each loop with its contrast."""
    theirs, ours = [], []
    for seed, (_, scene, own) in enumerate(real_songs(wanted)):
        made, _ = arranged(loop_of(scene), form=f"B:{SECTION_BARS}", seed=seed)
        theirs.append((parts_of(scene.clips), parts_of(own)))
        ours.append((parts_of(scene.clips), parts_of(made)))
    return theirs, ours


def columns_of(rows):
    return {name: np.array([row[name] for row in rows], float) for name in rows[0]}


def percents(values):
    return " / ".join(f"{100 * each:.0f}%" for each in np.atleast_1d(np.nanmean(values, axis=0)))


def separation(theirs, ours):
    """The area under the ROC curve, either way up: 0.5 is chance, and 1 tells every one apart."""
    lead = np.nanmean(np.sign(ours[:, None] - theirs))
    return 0.5 + abs(lead) / 2


def contrasts(wanted=is_set_aside):
    """What changes from a loop to its contrast, in real songs and in Phasewalk's `--form B:8`.

    The songs, loops and contrasts are those of `songs.giveaways`, with its caveats. A rhythm is
    kept if three quarters of its bars have the onsets of a bar of the loop, and new if at most a
    quarter do. A steady drum plays in most bars. A root is that of the triad which holds most of
    the bass and chords in a half bar.
    """
    theirs, ours = (columns_of([changes(*pair) for pair in each]) for each in pairs(wanted))
    rows = [[name, percents(theirs[name]), percents(ours[name])] for name in theirs]
    return table([f"From {len(real_songs(wanted))} loops to a contrast", "Real", "Phasewalk"], rows)


def giveaways(wanted=is_set_aside):
    """Phasewalk's contrasts beside real ones, by the ten measures that best gave away 0.2.0's.

    The loop is a song's first eight bars of the whole band, or four if they repeat. Its real
    contrast is the next eight with another harmony. Phasewalk's is `--form B:8`. The measures run
    from the strongest, and each has its mean and the real contrasts' middle half. An AUC of 0.5
    means that a measure cannot tell the two apart, and 1 that it always can.

    Nothing was tuned on these songs. They are MIDI files with guessed roles, mostly transcriptions
    of pop and rock. The figures say what is typical, and not what sounds good.
    """
    theirs, ours = (columns_of([tells(*pair) for pair in each]) for each in pairs(wanted))
    rows = []
    for name, real in theirs.items():
        scale = 100 if name.endswith("%") else 1
        low, high = scale * np.nanpercentile(real, [25, 75])
        means = (f"{scale * np.nanmean(each):.1f}" for each in (ours[name], real))
        rows.append(
            [name, *means, f"{low:.0f} to {high:.0f}", f"{separation(real, ours[name]):.2f}"]
        )
    return table(["The contrast", "Phasewalk", "Real", "Real, middle half", "AUC"], rows)


def fullest_tracks(song):
    clips = {}
    for role in ROLES:
        tracks = [track["notes"] for track in song["tracks"] if track["role"] == role]
        notes = max(tracks, key=len, default=())
        notes = (Note(pitch, at / BEAT, long / BEAT) for at, pitch, long, _ in notes)
        clips[role] = Clip(tuple(notes), 4 * song["bars"])
    return parts_of(clips)


def _layering(bands):
    """`bands` have their lengths in bars."""
    columns = columns_of([layering(band, bars) for band, bars in bands])
    return {name: percents(values) for name, values in columns.items()}


def _our_column(scenes):
    bands, fills, crashes = [], [], []
    for seed, scene in enumerate(scenes):
        clips, sections = arranged(scene, seed=seed)
        *firsts, bars = accumulate(length for _, length in sections)
        band = parts_of(clips)
        bands.append((band, bars))
        fills += fills_before(band["drums"], firsts)
        crashes += crashes_on(band["drums"], firsts)
    return _layering(bands) | dict(zip(MARKED, map(percent, (fills, crashes)), strict=True))


def whole_songs(wanted=is_set_aside):
    """Whole songs with the default options, beside real songs that nothing was tuned on.

    The real songs are the first 60 of `songs.giveaways`, with its caveats. Each is measured over
    its first 78 bars at most, on the fullest track in each role. Language models wrote the written
    loops.

    A bar repeats exactly if it has the onsets and pitches of an earlier bar. A fill is two more
    snare or tom hits in the last half bar than the median of the three bars before, so a drop-out
    does not count. The real shares of fills and crashes were counted once, at 393 markers in 47
    files. This table only quotes them.
    """
    real = real_songs(wanted)[:WHOLE_SONGS]
    loops = [s for s in written_scenes() if wanted(s.name) and len(s.clips) == len(ROLES)]
    bands = [(fullest_tracks(song), min(song["bars"], USUAL_BARS)) for song, _, _ in real]
    columns = {
        f"{len(real)} real songs": _layering(bands) | MARKED,
        "Phasewalk, on their loops": _our_column([loop_of(scene) for _, scene, _ in real]),
        f"On {len(loops)} written loops": _our_column(loops),
    }
    names = next(iter(columns.values()))
    rows = [[name, *(column[name] for column in columns.values())] for name in names]
    return table(["Whole songs", *columns], rows)


def cost():
    """The processor time to arrange a loop that is set aside to 96 bars, beside version 0.2.0.

    The two versions take turns, so a slow spell falls on both. Each job runs once.
    """
    groups = {
        "written loops": [scene for scene in written_scenes() if is_set_aside(scene.name)][::3],
        "loops of real songs": real_bands(TIMED),
    }
    rows = []
    with timer(None, TIMER) as now, timer(RELEASE, TIMER) as before:
        for label, scenes in groups.items():
            bands = [tuple(scene.clips.values()) for scene in islice(scenes, TIMED)]
            times = 1000 * np.array([(now(*band), before(*band)) for band in bands])
            cells = [f"{np.median(each):.0f} ({each.max():.0f})" for each in times.T]
            rows.append([f"{len(bands)} {label}", *cells])
    return table(["96 bars from", "Median (most), ms", "0.2.0"], rows)
