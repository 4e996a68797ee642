"""The job on the workbench: its takes, the values being tried on it, and their preview."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from phasewalk import api, jobs
from phasewalk.formats.midi import MidiPiece, decode_midi
from phasewalk.formats.midi_writer import encode_take
from phasewalk.formats.scores.piece import ScorePiece, clips_to_vary
from phasewalk.history.database import Entry, History, summary_of
from phasewalk.history.export import export_take, with_recipe
from phasewalk.history.packing import pack
from phasewalk.music.clip import Piece
from phasewalk.music.take import Take
from phasewalk.store.presets import Values
from phasewalk.variation.insight import Insight, insight_into
from phasewalk.variation.job import Job, Result
from phasewalk.variation.methods import partner_use


@dataclass
class Bench:
    entry: Entry
    job: Job
    stored: Result | None
    #: The file that it was opened from, whose other messages its takes should keep.
    piece: Piece | None = None
    edits: Values = field(default_factory=dict)
    #: The latest preview, with the job that made it.
    preview: tuple[Job, Result] | None = None
    _insights: dict[tuple[int, str], Insight] = field(default_factory=dict)

    @property
    def settled(self) -> Job:
        return with_recipe(self.job, self.stored)

    @property
    def edited(self) -> Job:
        return replace(self.settled, values={**self.settled.values, **self.edits})

    @property
    def result(self) -> Result | None:
        return self.preview[1] if self.preview else self.stored

    def insight(self, part: int) -> Insight:
        key = part, self.result.roles[part] if self.result else "auto"
        if key not in self._insights:
            self._insights[key] = insight_into(self.job.clips[part], key[1])
        return self._insights[key]

    def keep_preview(self, history: History) -> int:
        """Store the preview as a job of its own, if there is one. Returns the job on show."""
        if self.preview is None:
            return self.entry.id
        job, result = self.preview
        # Under the first job's request, so that the device that asked knows the source again.
        job_id = history.add(job, 0, self.entry.token, self.entry.request)
        history.finish(
            job_id, "done", 0, " ".join(result.remarks), pack(result), summary_of(result)
        )
        return job_id

    def become(self, entry: Entry) -> None:
        """The preview has been stored as this job. Edits made since it ran stay edits."""
        if self.preview:
            self.entry, (self.job, self.stored), self.preview = entry, self.preview, None
            self.edits = {k: v for k, v in self.edits.items() if v != self.job.values.get(k)}

    def save(self, take: Take, folder: Path) -> Path:
        return (
            api.save(self.piece, take, folder)
            if self.piece
            else export_take(self.job, take, folder)
        )

    def again(self) -> Job:
        """With a new seed: the old one would only give the same takes."""
        return replace(self.edited, values={**self.edited.values, "seed": None})

    def crossed(self, partner: Piece) -> Job:
        """With this second clip, by a method that uses one."""
        values = dict(self.edited.values)
        if not partner_use(str(values.get("method"))):
            values["method"] = "chimaera"
        return replace(self.job, partners=(clips_to_vary(partner),), values=values)

    def further(self, take: Take) -> tuple[Job, Piece | None]:
        """A job whose source is the take and, if a file was opened, the take as a file."""
        values = {**self.again().values, "bars": 0}
        if isinstance(self.piece, MidiPiece):
            piece = decode_midi(encode_take(self.piece, take), self.piece.name)
            return jobs.job_for(piece, None, (), values), piece
        if isinstance(self.piece, ScorePiece) and self.piece.fits(take):
            score = replace(api.read(api.as_stream(self.piece, take)), name=self.piece.name)
            clips = clips_to_vary(score)
            return replace(
                self.job, clips=clips, varied=tuple(range(len(clips))), values=values
            ), score
        clips = tuple(part.clip for part in take.parts)
        return replace(self.job, clips=clips, values=values), None
