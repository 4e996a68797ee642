"""Bands and options as text, for a judge who cannot listen."""

from collections import defaultdict

import numpy as np

from phasewalk.features.listening import analyse_clip, listen
from phasewalk.features.steps import steps_for
from phasewalk.music.bars import bars_of
from phasewalk.music.key import signature_for
from phasewalk.music.spelling import fifths_near, name_at
from phasewalk.music.table import BEAT, joined, playing

LEGEND = """\
Each item gives its metre, its steps in a bar and its swing, which every part shares.
Notes are step:Pitch/length@velocity, and C4 is middle C. A note with no @ has the last velocity.
"As bar 2" means that bar of the same part or option.
Drum hits are X (loud), x, o (soft), or the number of hits in a step that has several.
"""
SONG_LEGEND = """\
Each different bar of a part is written out once, and numbered: D for drums, B for bass, C for
chords and M for melody. A part then lists its bars by those numbers, with - for a silent bar.
An option's own numbers hold only in that option.
"""
PADS = {
    **{35: "kick", 36: "kick", 37: "rim", 38: "snare", 39: "clap", 40: "snare"},
    **{42: "hat closed", 44: "hat pedal", 46: "hat open", 51: "ride", 53: "ride bell", 59: "ride"},
    **{41: "tom low", 43: "tom low", 45: "tom mid", 47: "tom mid", 48: "tom high", 50: "tom high"},
    **{49: "crash", 52: "crash", 55: "crash", 57: "crash", 54: "tambourine", 56: "cowbell"},
    **{60: "bongo", 61: "bongo", 62: "conga", 63: "conga", 64: "conga low", 65: "timbale"},
    **{69: "shaker", 70: "shaker", 82: "shaker", 75: "clave"},
}


def item_text(name, scene, role, options, *, are_takes=False):
    """`options` are clips, by their letters. Takes are shown beside their source."""
    band = {other: clip for other, clip in scene.clips.items() if other != role}
    heard = scene.clips if are_takes else band
    first = next(iter(heard.values()))
    steps = steps_for(bars_of(first), joined([playing(c) for c in heard.values()])["start"])
    key = listen([analyse_clip(clip, other) for other, clip in heard.items()]).key.key
    metre, cell, signature = first.metres[0], int(steps.cells[0]), signature_for(key.name)
    swing = 50 * (steps.times[1] - steps.times[0]) / (BEAT / 4) if cell == 4 else 50
    lines = [
        f"## {name}: {role}, {scene.genre}, {first.tempo:.0f} BPM, "
        f"{metre.numerator}/{metre.denominator}, {steps.firsts[1]} steps"
        f"{' (triplets)' * (cell == 3)}, swing {swing:.0f}%"
    ]
    for other, clip in band.items():
        lines += [f"band {other} {line}" for line in _part(other, clip, steps, signature)]
    source = _part(role, scene.clips[role], steps, signature) if are_takes else []
    lines += ["SOURCE", *(f"  {line}" for line in source)] if are_takes else []
    for letter, clip in options.items():
        own = _part(role, clip, steps, signature)
        if are_takes and role == "drums":
            gone = {line[:11] for line in source} - {line[:11] for line in own}
            own = [*(line for line in own if line not in source), *(f"{n}silent" for n in gone)]
        elif are_takes:
            whole = (
                _part(role, c, steps, signature, short=False) for c in (scene.clips[role], clip)
            )
            rows = enumerate(zip(own, *whole, strict=True), 1)
            own = [
                f"bar {n}: as the source" if was == now else line for n, (line, was, now) in rows
            ]
        lines += [f"OPTION {letter}", *(f"  {line}" for line in own or ["as the source"])]
    return "\n".join(lines) + "\n"


def song_text(name, scene, options, shown=None):
    """`options` are each a song's clips by role, and its sections' names and bars.

    Every bar of a part is written out once, with a number. `shown` names the only section to give.
    """
    first, key = (
        next(iter(scene.clips.values())),
        listen([analyse_clip(c, r) for r, c in scene.clips.items()]).key.key,
    )
    onsets, metre = (
        joined([playing(clip) for clip in scene.clips.values()])["start"],
        first.metres[0],
    )
    steps, signature = steps_for(bars_of(first), onsets), signature_for(key.name)
    swing = 50 * (steps.times[1] - steps.times[0]) / (BEAT / 4) if steps.cells[0] == 4 else 50
    lines = [
        f"## {name}: {scene.genre}, {first.tempo:.0f} BPM, {metre.numerator}/{metre.denominator}, "
        f"{steps.firsts[1]} steps{' (triplets)' * int(steps.cells[0] == 3)}, swing {swing:.0f}%"
    ]

    def numbered(role, clip, known):
        own = steps_for(bars_of(clip), onsets)
        texts = _part(role, clip, own, signature, short=False)
        if role == "drums":
            lanes = [(text[:11].strip(), text[11:].split("|")) for text in texts]
            texts = [
                "  ".join(f"{pad} {bars[n]}" for pad, bars in lanes if bars[n].strip("."))
                for n in range(len(own.cells))
            ]
        else:
            texts = [text.partition(": ")[2].replace("rest", "") for text in texts]
        for text in texts:
            if text and (role, text) not in known:
                known[role, text] = f"{role[0].upper()}{1 + sum(each == role for each, _ in known)}"
                lines.append(f"  {known[role, text]} = {text}")
        return [known[role, text] if text else "-" for text in texts]

    in_loop = {}
    lines.append("LOOP")
    played = {role: numbered(role, clip, in_loop) for role, clip in scene.clips.items()}
    lines += [f"  {role}: {' '.join(bars)}" for role, bars in played.items()]
    for letter, (clips, sections) in options.items():
        lines.append(f"OPTION {letter}")
        known, at = dict(in_loop), 0
        played = {role: numbered(role, clip, known) for role, clip in clips.items()}
        for section, count in sections:
            lines += [f"  {section}, {count} bars"] * (shown is None)
            lines += [
                f"    {role}: {' '.join(bars[at : at + count])}" for role, bars in played.items()
            ]
            at += count
    return "\n".join(lines) + "\n"


def _part(role, clip, steps, signature, *, short=True):
    notes = playing(clip)
    starts, ends = (
        np.interp(notes[e], steps.times, np.arange(len(steps.times))) for e in ("start", "end")
    )
    # Within a quarter of a step it is on the step, and further off it is shown as it is.
    starts = np.where(np.abs(starts - starts.round()) <= 0.25, starts.round(), starts.round(1))
    rows = zip(
        starts,
        notes["pitch"],
        np.maximum((ends - starts).round(), 1),
        notes["velocity"],
        strict=True,
    )
    rows = [row for row in rows if row[0] < len(steps)]
    return _lanes(rows, steps) if role == "drums" else _bars(rows, steps, signature, short)


def _lanes(rows, steps):
    lanes = defaultdict(lambda: defaultdict(dict))
    for start, pad, _, velocity in sorted(rows, key=lambda row: row[1]):
        lanes[PADS.get(pad, "percussion")][int(start)][start] = velocity

    def sign(hits):
        loudest = max(hits.values(), default=0)
        return (
            str(len(hits)) if len(hits) > 1 else ".oxX"[int(np.searchsorted([0, 64, 97], loudest))]
        )

    bars = [range(a, b) for a, b in zip(steps.firsts, steps.firsts[1:], strict=False)]
    return [
        f"{name:<11}" + "|".join("".join(sign(lane[step]) for step in bar) for bar in bars)
        for name, lane in lanes.items()
    ]


def _bars(rows, steps, signature, short):
    bars = [defaultdict(list) for _ in steps.cells]
    for start, pitch, length, velocity in rows:
        bar = steps.bar[int(start)]
        bars[bar][start - steps.firsts[bar], length].append((pitch, velocity))
    texts = []
    for events in bars:
        words, last = [], None
        for (step, length), notes in sorted(events.items()):
            velocity = round(np.mean([own for _, own in notes]) / 5) * 5
            names = "+".join(_name(pitch, signature) for pitch, _ in sorted(notes))
            words.append(f"{step:g}:{names}/{length:g}" + f"@{velocity}" * (velocity != last))
            last = velocity
        texts.append(" ".join(words) or "rest")
    return [
        f"bar {n + 1}: "
        + (
            f"as bar {texts.index(text) + 1}"
            if short and text in texts[:n] and len(text) > 12
            else text
        )
        for n, text in enumerate(texts)
    ]


def _name(pitch, signature):
    name = name_at(fifths_near(int(pitch), signature + 2.5))
    return f"{name}{(pitch - name.count('#') + name[1:].count('b')) // 12 - 1}"
