"""The job on the workbench: its takes, the values being tried on it, and their preview."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

from msgspec.structs import replace

from phasewalk.compose.methods import partner_use
from phasewalk.errors import PhasewalkError
from phasewalk.features.roles import Role
from phasewalk.formats.files import file_stem
from phasewalk.formats.saving import encode_like
from phasewalk.formats.scores.numbering import counted_measures, printed_measures
from phasewalk.formats.scores.piece import ScorePiece, clips_to_vary, signature_of
from phasewalk.formats.sources import SourceFile, decode_file
from phasewalk.history.database import Entry, History, summary_of
from phasewalk.history.export import exact, piece_of, with_recipe
from phasewalk.history.packing import pack
from phasewalk.jobs import job_for, with_parts_to_add
from phasewalk.music.clip import Piece
from phasewalk.music.key import named, signature_for
from phasewalk.music.take import Take
from phasewalk.parameters import ADD, BARS, CADENCES, CHORDS, FEEL, LIKE, MEASURES, ROLES, SCALE
from phasewalk.store.presets import Values
from phasewalk.variation.adding import is_adding
from phasewalk.variation.comping import Picks
from phasewalk.variation.insight import Backing, Insight, backing_of, insight_into, understood_in
from phasewalk.variation.job import Job, Result
from phasewalk.variation.recipe import picks_in, with_comp, without_comp
from phasewalk.variation.settings import resolve

T = TypeVar("T")
#: A job, and the file that its clips came from.
Sourced = tuple[Job, SourceFile | None]
#: The values that still hold when a band gets another part.
OF_THE_BAND = (ROLES, SCALE, CHORDS)


def asking_for(role: str, feel: str, band: Job) -> Job:
    values = {**band.values, ADD.name: role, FEEL.name: feel}
    return with_parts_to_add(replace(band, values=values), resolve(values))


@dataclass
class Bench:
    entry: Entry
    job: Job
    stored: Result | None
    #: As the editor shows them: `measures` is in printed numbers.
    edits: Values = field(default_factory=dict)
    #: The latest preview, with the job that made it.
    preview: tuple[Job, Result] | None = None
    #: Each bar's take, once the user has begun a comp.
    picks: Picks = ()
    #: None until the job's file has been read.
    piece: Piece | None = None
    #: A score's printed number for each bar.
    numbers: tuple[int, ...] = ()
    _insights: dict[tuple[int, Role | None], Insight] = field(default_factory=dict)
    _findings: tuple[Job, list[tuple[str, ...]]] | None = None
    _backings: dict[tuple[str, int], Backing] = field(default_factory=dict)
    #: The takes and picks of the latest comp, and the result that holds it.
    _comped: tuple[Result, Picks, Result] | None = None

    def __post_init__(self) -> None:
        self.picks = picks_in(self.stored) if self.stored else ()

    @property
    def settled(self) -> Job:
        return with_recipe(self.job, self.stored)

    @property
    def edited(self) -> Job:
        values = {**self.settled.values, **self.edits}
        if (measures := self.edits.get(MEASURES.name)) is not None:
            bars = values.get(BARS.name)
            values[MEASURES.name] = counted_measures(self.numbers, measures, bars)
        return replace(self.settled, values=values)

    def printed(self, values: Mapping[str, T]) -> dict[str, T | str]:
        """A job's or a recipe's values, as the editor shows them."""
        shown: dict[str, T | str] = dict(values)
        # A job may have failed for the very reason that its value is bad.
        with suppress(PhasewalkError, KeyError):
            shown[MEASURES.name] = printed_measures(self.numbers, values[MEASURES.name])
        return shown

    @property
    def result(self) -> Result | None:
        """The preview or else the stored takes, with the comp of them as the last take."""
        made = self.preview[1] if self.preview else self.stored
        if not (made and self.picks):
            return made
        if not (self._comped and self._comped[0] is made and self._comped[1] == self.picks):
            try:
                self.pick(self.picks)
            except PhasewalkError:
                # The picks wait for a preview that has as many takes and bars again.
                self._comped = made, self.picks, without_comp(made)
        return self._comped[2] if self._comped else made

    def pick(self, picks: Picks) -> None:
        if made := self.preview[1] if self.preview else self.stored:
            comped = made if picks == picks_in(made) else with_comp(self.job, made, picks)
            self.picks, self._comped = picks, (made, picks, comped)

    @property
    def unstored(self) -> tuple[Job, Result] | None:
        """A preview or a comp, with its job."""
        if (result := self.result) is None or result is self.stored:
            return None
        return self.preview[0] if self.preview else self.settled, result

    @property
    def signature(self) -> int | None:
        """The sharps of a score's key signature, or else of the key that was found."""
        written = signature_of(self.piece) if self.piece else None
        found = self.result.key if self.result else ""
        return signature_for(found) if written is None and found else written

    @property
    def key(self) -> str:
        """As a score's signature spells it."""
        name = self.result.key if self.result else ""
        return name and named(name).spelt(self.signature)

    def insight(self, part: int) -> Insight:
        key = part, self.result.roles[part] if self.result else None
        if key not in self._insights:
            self._insights[key] = insight_into(self.job.clips[part], key[1])
        return self._insights[key]

    def findings(self, part: int) -> tuple[str, ...]:
        job = self.preview[0] if self.preview else self.job
        if self._findings is None or self._findings[0] is not job:
            self._findings = job, understood_in(job)
        return self._findings[1][part]

    def backing(self, take: Take | None, part: int) -> Backing:
        """The other parts as the take has them."""
        key = take.recipe if take else "", part
        if key not in self._backings:
            clips = [each.clip for each in take.parts] if take else self.job.clips
            self._backings = {key: backing_of([*clips, *self.job.band], part)}
        return self._backings[key]

    def keep_preview(self, history: History) -> int:
        """Store any preview or comp as a job of its own. Returns the job on show."""
        if (unstored := self.unstored) is None:
            return self.entry.id
        job, result = unstored
        # Under the first job's request, so that the device that asked knows the source again.
        job_id = history.add(job, 0, self.entry.token, self.entry.request)
        history.finish(
            job_id, "done", 0, " ".join(result.remarks), pack(result), summary_of(result)
        )
        if file := history.file(self.entry.id):
            history.attach(job_id, file)
        return job_id

    def become(self, entry: Entry) -> None:
        """The preview has been stored as this job. Edits made since it ran stay edits."""
        if unstored := self.unstored:
            self.entry, (self.job, self.stored), self.preview = entry, unstored, None
            ran = self.printed(self.job.values)
            self.edits = {k: v for k, v in self.edits.items() if v != ran.get(k)}

    def again(self) -> Job:
        """With a new seed: the old one would only give the same takes."""
        return replace(self.edited, values={**self.edited.values, "seed": None})

    def alone(self) -> Job:
        """The same, without the take that it was to be like."""
        job = self.again()
        if not LIKE.parse(job.values.get(LIKE.name) or False):
            return job
        return replace(job, partners=(), values={**job.values, LIKE.name: False})

    def band(self, take: Take | None, file: SourceFile | None) -> Sourced:
        """What a song or a further part is made from: the source, with a take's new parts."""
        if not is_adding(self.job):
            return self.alone(), file
        if take:
            return self.further(take, file)
        piece = piece_of(self.job, file)
        # A file's own empty clips stay, or the job would not match the file.
        clips = tuple(clip for clip in piece.clips if clip.notes or type(piece) is not Piece)
        return replace(self.alone(), clips=clips, varied=()), file

    def arranged(self, take: Take | None, file: SourceFile | None) -> Sourced:
        if is_adding(self.job) and not take:
            raise PhasewalkError("A song needs the new part. Choose a take with 1 to 9.")
        whole = {"song": True, "takes": 1, "bars": 0, "measures": None, "pads": None, "raw": False}
        job, file = self.band(take, file)
        varied = tuple(range(len(job.clips))) if is_adding(self.job) else job.varied
        job = replace(job, varied=varied, values={**job.values, **whole})
        if not isinstance(piece := piece_of(job, file), ScorePiece):
            return job, file
        # Its repeats are played, which moves its cadences.
        played = job_for(piece, None, (), {**job.values, CADENCES.name: None})
        return replace(job, clips=played.clips, values=played.values), file

    def with_part(
        self, role: str, feel: str, take: Take | None, file: SourceFile | None
    ) -> Sourced:
        job, file = self.band(take, file)
        kept = {p.name: job.values[p.name] for p in OF_THE_BAND if p.name in job.values}
        return asking_for(role, feel, replace(job, partners=(), values=kept)), file

    def crossed(self, partner: Piece) -> Job:
        """With this second clip, by a method that uses one."""
        values = {**self.edited.values, LIKE.name: False}
        if not partner_use(str(values.get("method"))):
            values["method"] = "chimaera"
        return replace(self.job, partners=(clips_to_vary(partner),), values=values)

    def like(self, take: Take) -> Job:
        """The job again, for takes that keep this one's idea."""
        values = {**self.again().values, LIKE.name: True, "raw": False}
        if partner_use(str(values.get("method"))):
            values["method"] = None
        clips = tuple(part.clip for part in take.parts)
        return replace(self.job, partners=(clips,), values=values)

    def further(self, take: Take, file: SourceFile | None) -> Sourced:
        """A job whose source is the take and, if this job has a file, the take as a file."""
        job, piece = self.alone(), piece_of(self.job, file)
        values = {**job.values, "bars": 0, "song": False, ADD.name: ADD.default}
        if type(piece) is Piece:
            return replace(job, clips=tuple(p.clip for p in take.parts), values=values), None
        data, suffix = encode_like(piece, exact(take, self.job, piece))
        file = SourceFile(file_stem(piece.name) + suffix, data)
        clips = clips_to_vary(decode_file(file)[0])
        varied = self.job.varied if len(clips) == len(self.job.clips) else range(len(clips))
        return replace(job, clips=clips, varied=tuple(varied), values=values), file
