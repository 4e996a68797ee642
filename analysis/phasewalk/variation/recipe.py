"""The record of how a take was made, and making it again."""

import hashlib
from collections.abc import Callable, Sequence

import msgspec
from msgspec.structs import replace

from phasewalk.errors import PhasewalkError
from phasewalk.music.clip import Clip
from phasewalk.music.form import Section
from phasewalk.music.key import C_MAJOR
from phasewalk.music.table import rounded, spans_in_ticks, ticks
from phasewalk.parameters import ADD, FROM_THE_FILE, RAW, REDO, Settings, Value
from phasewalk.style import Style
from phasewalk.variation.comping import METHOD_NAME, Picks, comp_of
from phasewalk.variation.job import Job, Result
from phasewalk.variation.settings import MUSICAL, PARAMETERS
from phasewalk.version import RELEASE

RECIPE_FORMAT = 1


class Recipe(msgspec.Struct, frozen=True, omit_defaults=True):
    format: int
    #: The version of Phasewalk that made the take.
    version: str
    #: Hashes of the piece's clips, and of the clips that it was crossed with.
    sources: tuple[str, ...]
    partners: tuple[str, ...]
    #: Which of the piece's clips were varied, from 0.
    varied: tuple[int, ...]
    settings: dict[str, Value]
    #: Which of the job's takes this is, from 1.
    take: int
    #: For a chimaera: for each varied clip, the parents of each bar. A is the clip itself.
    parents: tuple[tuple[str, ...], ...] = ()
    #: A hash of what the style was learned from, if there was a style.
    style: str = ""
    #: The take's `idea`.
    idea: str = ""
    #: A hash of the clips that sounded along, if any did.
    band: str = ""
    #: The take's `sections`.
    sections: tuple[Section, ...] = ()
    #: The take's `skipped`.
    skipped: float = 0.0
    #: The gestures that it played, from which it can be made alone.
    plan: str = ""
    #: What a verdict on the take is about: each role and gesture, as in "drums/ride,drums/fill".
    moves: str = ""
    #: For a comp of the job's takes: each bar's take, or 0 for the source.
    comp: Picks = ()

    @property
    def given(self) -> tuple[str, ...]:
        """`sources`, less the empty clips that stand for added parts."""
        added = ADD.reader(ADD.parse(self.settings.get(ADD.name, ADD.default)))
        return self.sources[: len(self.sources) - len(added)]


def recipe_for(job: Job, settings: Settings, style: Style | None = None) -> Recipe:
    """What all the takes of a job share."""
    values = {p.name: settings.values[p.name] for p in (PARAMETERS if settings[RAW] else MUSICAL)}
    recipe = Recipe(RECIPE_FORMAT, RELEASE, *_hashes(job), job.varied, values, take=1)
    return replace(recipe, style=style.digest if style else "", band=_band_hash(job))


def recipe_text(recipe: Recipe, **own: object) -> str:
    """With the fields of one take."""
    return msgspec.json.encode(replace(recipe, **own)).decode("utf-8")


def recipe_hash(recipe: Recipe) -> str:
    return hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:16]


def decode_recipe(text: str) -> Recipe:
    try:
        recipe = msgspec.json.decode(text, type=Recipe)
    except msgspec.DecodeError as error:
        raise PhasewalkError(
            f"The recipe is damaged ({error}). Use a take as it was saved."
        ) from None
    if recipe.format > RECIPE_FORMAT:
        raise PhasewalkError(f"The recipe is from Phasewalk {recipe.version}. Upgrade to use it.")
    return recipe


def follow_recipe(recipe: Recipe, job: Job, engine: Callable[[Job], Result]) -> Result:
    """The recipe's own take, if the job has its sources and no values of its own.

    Otherwise the recipe's settings are a starting point, and all the takes come back.
    """
    same_sources = have_hashes((*job.clips, *job.partner_clips), recipe.sources + recipe.partners)
    whole = len(job.varied) == len(job.clips)
    varied = recipe.varied if same_sources and whole else job.varied
    if not set(varied) <= set(range(len(job.clips))):
        raise PhasewalkError(
            "The recipe names clips that are not there. Use a take as it was saved."
        )
    from_the_file = {parameter.name for parameter in FROM_THE_FILE}
    overrides = {
        k: v
        for k, v in job.values.items()
        if k not in from_the_file or recipe.settings.get(k, v) != v
    }
    # What one file said of itself is not true of another.
    settings = {k: v for k, v in recipe.settings.items() if same_sources or k not in from_the_file}
    if (
        REDO.name in overrides
        and (earlier := settings.get(REDO.name, REDO.default)) != REDO.default
    ):
        # The sections that the take had made again stay as it has them.
        job = replace(job, values={**job.values, REDO.name: f"{earlier},{overrides[REDO.name]}"})
    is_same = same_sources and varied == recipe.varied and not overrides
    is_ours = recipe.version == RELEASE
    plan = (recipe.take, recipe.plan) if is_same and is_ours and recipe.plan else None
    result = engine(replace(job, varied=varied, values={**settings, **job.values}, plan=plan))
    if recipe.comp and is_same:
        result = with_comp(job, result, recipe.comp)
    made, remarks = [decode_recipe(take.recipe) for take in result.takes], []
    if not same_sources:
        remarks.append("The recipe was made from other clips, so only its settings were used.")
    elif not overrides and made[0].style != recipe.style:
        remarks.append("The style has been learned again from other music, so the notes differ.")
    elif not overrides and recipe.band != _band_hash(job):
        remarks.append("The take was made among other clips than these, so the notes may differ.")
    own = [n for n, each in enumerate(made) if each.take == recipe.take and is_same]
    if same_sources and not is_ours:
        is_other = any((made[n].plan, made[n].idea) != (recipe.plan, recipe.idea) for n in own)
        outcome = "this version plays it differently" if is_other else "the notes may differ"
        remarks.append(f"The recipe is from Phasewalk {recipe.version}, and {outcome}.")
    if own:
        return replace(result, takes=(result.takes[own[0]],), remarks=tuple(remarks))
    return replace(result, remarks=(*remarks, *result.remarks))


def picks_in(result: Result) -> Picks:
    """Of the result's comp, which is its last take. Empty if it has none."""
    last = result.takes[-1]
    return decode_recipe(last.recipe).comp if last.method == METHOD_NAME else ()


def without_comp(result: Result) -> Result:
    return replace(result, takes=result.takes[:-1]) if picks_in(result) else result


def with_comp(job: Job, result: Result, picks: Picks) -> Result:
    """With a comp of its takes as one more take, in place of any that it had."""
    result = without_comp(result)
    comp, shared = comp_of(job, result, picks), decode_recipe(result.takes[0].recipe)
    number = len(result.takes) + 1
    text = recipe_text(shared, take=number, comp=picks, idea=comp.idea, plan="", parents=())
    return replace(result, takes=(*result.takes, replace(comp, recipe=text)))


def _hashes(job: Job) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(map(clip_hash, job.clips)), tuple(map(clip_hash, job.partner_clips))


def have_hashes(clips: Sequence[Clip], hashes: Sequence[str]) -> bool:
    """Recipes up to 0.2.0 hashed Live's default scale with a clip, which is now read as none."""
    return len(clips) == len(hashes) and all(
        digest == clip_hash(clip)
        or digest == clip_hash(replace(clip, host_scale=clip.host_scale or C_MAJOR.classes))
        for clip, digest in zip(clips, hashes, strict=True)
    )


def _band_hash(job: Job) -> str:
    hashes = "".join(sorted(map(clip_hash, job.band)))
    return hashes and hashlib.sha256(hashes.encode("ascii")).hexdigest()[:16]


def clip_hash(clip: Clip) -> str:
    """Of the rounded view, so a clip has one hash whether it came from a file or from Live."""
    chosen = set(clip.selection)
    view = (
        sorted((*rounded(note), note.mute, n in chosen) for n, note in enumerate(clip.notes)),
        (ticks(clip.start), ticks(clip.end)),
        [(metre.numerator, metre.denominator, ticks(metre.start)) for metre in clip.metres],
        (clip.percussion, sorted(clip.host_scale)),
        spans_in_ticks(clip.pedal).tolist(),
        spans_in_ticks(clip.bends).tolist(),
    )
    return hashlib.sha256(msgspec.json.encode(view)).hexdigest()[:16]
