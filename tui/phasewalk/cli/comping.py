"""`comp`."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter
from msgspec.structs import replace

from phasewalk import api, jobs
from phasewalk.cli.options import DEFAULT_OUT, Json, Out, Wav
from phasewalk.cli.sources import name_flaws
from phasewalk.cli.take_options import partner_named
from phasewalk.errors import PhasewalkError, counted, one_line
from phasewalk.features.roles import detect_role
from phasewalk.formats.comps import Comp, join_spans
from phasewalk.formats.files import write_new
from phasewalk.formats.scores.piece import clips_to_vary
from phasewalk.formats.sources import flaws_in
from phasewalk.formats.wav import encode_wav
from phasewalk.music.clip import Clip, Piece
from phasewalk.music.splicing import Seam
from phasewalk.spans import comp_name, spans_of, split_span
from phasewalk.variation.comping import METHOD_NAME, change_between


def comp(
    spans: Annotated[
        list[str],
        Parameter(name="SPAN", help="A file and its bars, as in A.mid:1-2 or A.mid:3, or a file."),
    ],
    /,
    *,
    seam: Annotated[
        Seam, Parameter(help="For a note that is held across a seam. Use split, shorten or keep.")
    ] = "split",
    fit: Annotated[
        list[str] | None,
        Parameter(help="A part to hear in the audio, as FILE or FILE:CLIP. Repeatable."),
    ] = None,
    wav: Wav = False,
    format: Annotated[
        Literal["midi", "dawproject"],
        Parameter(help="dawproject is for Bitwig, Studio One and Cubase."),
    ] = "midi",
    out: Out = DEFAULT_OUT,
    as_json: Json = False,
) -> None:
    paths = list(dict.fromkeys(split_span(text)[0] for text in spans))
    try:
        if fit and not wav:
            raise PhasewalkError("--fit only adds a part to the audio. Add --wav, or drop --fit.")
        chosen = spans_of(spans)
        for label, piece in {span.label: span.piece for span in chosen}.items():
            name_flaws(label, flaws_in(piece))
        band = jobs.band_of(chosen[0].piece, [partner_named(text, "--fit") for text in fit or ()])
        joined = join_spans(chosen, comp_name(chosen), seam)
        roles = [detect_role(clip).role for clip in joined.clips]
        audio = encode_wav(joined.clips, roles, band) if wav else None
        path = api.save_comp(joined, out, format)
        heard = {"wav": str(write_new(path.parent, path.stem, ".wav", audio))} if audio else {}
    except PhasewalkError as error:
        if as_json:
            print(json.dumps([{"source": paths[0], "error": str(error)}], indent=2))
        raise
    if as_json:
        idea = " ".join(Path(text).name for text in spans)
        figures = {"method": METHOD_NAME, "seed": 0, "change": _change(chosen[0].piece, joined)}
        take = {"path": str(path), **figures, "idea": idea, **heard}
        record = {"source": paths[0], "takes": [take], "roles": roles, "sources": paths}
        print(json.dumps([{**record, "remarks": joined.remarks}], indent=2))
        return
    bars = counted(sum(span.stop - span.first for span in chosen), "bar")
    lines = [f"Joined {bars} ({', '.join(roles)}): {path}", *heard.values(), *joined.remarks]
    print(*map(one_line, lines), sep="\n  ")


def _change(first: Piece, joined: Comp) -> float:
    """From the first piece: part by part or, if it has other parts, over all the notes."""
    sources = clips_to_vary(first)
    if len(sources) != len(joined.clips):
        sources, clips = (_as_one(sources),), (_as_one(joined.clips),)
        return change_between(sources, clips, ["piano"])
    return change_between(sources, joined.clips, [detect_role(clip).role for clip in sources])


def _as_one(clips: tuple[Clip, ...]) -> Clip:
    return replace(clips[0], notes=tuple(note for clip in clips for note in clip.notes))
