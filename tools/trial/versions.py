"""Takes and songs by another version of Phasewalk, which runs in its own Python."""

import json
import subprocess
import tempfile
from pathlib import Path

from msgspec.structs import replace

from phasewalk.formats.midi.writer import encode_clips
from phasewalk.music.clip import Note

PROGRAM = """\
import json, sys
from phasewalk import api
for line in sys.stdin:
    path, function, arguments = json.loads(line)
    print(json.dumps([
        [[[[n.pitch, n.start, n.duration, n.velocity] for n in p.clip.notes] for p in take.parts],
         take.parts[0].clip.length, [[s.name, s.bars] for s in take.sections]]
        for take in getattr(api, function)(path, **arguments).takes
    ]))
"""


def by_another_version(python, jobs):
    """For each scene, function and arguments: each take's clips by role, and its sections."""
    if not python:
        return [[]] * len(jobs)
    with tempfile.TemporaryDirectory() as folder:
        lines = []
        for number, (scene, *call) in enumerate(jobs):
            path = Path(folder, f"{number}.mid")
            path.write_bytes(encode_clips(tuple(scene.clips.values())))
            lines.append(json.dumps([str(path), *call]))
        options = {"stdout": subprocess.PIPE, "text": True, "cwd": folder}
        done = subprocess.run(
            [python, "-c", PROGRAM], input="\n".join(lines), check=True, **options
        )

    def clips_of(scene, parts, length):
        return {
            role: replace(clip, notes=tuple(Note(*note) for note in notes), length=length)
            for (role, clip), notes in zip(scene.clips.items(), parts, strict=True)
        }

    return [
        [(clips_of(scene, parts, length), sections) for parts, length, sections in json.loads(line)]
        for (scene, *_), line in zip(jobs, done.stdout.splitlines(), strict=True)
    ]
