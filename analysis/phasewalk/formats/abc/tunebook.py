"""An ABC file as the lines of its tunes, and ABC's way of writing text."""

import html
import re
import unicodedata

#: Each with its number in the file, and without its comment.
Lines = list[tuple[int, str]]
FIELD = re.compile(r"([A-Za-z+]):(.*)")
ACCENTS = dict(
    zip("`'^~\"cuvHo", "\u0300\u0301\u0302\u0303\u0308\u0327\u0306\u030c\u030b\u030a", strict=True)
)
LIGATURES = {
    **{"ss": "ß", "AE": "Æ", "ae": "æ", "OE": "Œ", "oe": "œ"},
    **{"AA": "Å", "aa": "å", "/O": "Ø", "/o": "ø"},
}


def tunes_in(text: str) -> list[Lines]:
    """Each starts with the fields of the file's header. An empty line is kept, as ""."""
    sections: list[Lines] = [[]]
    is_prose = False
    for number, raw in enumerate(re.split(r"\r*\n|\r", text), 1):
        line = raw.strip(" \t\xa0\ufeff\x1a")
        if line.startswith(("%%begin", "%%end", "X:")):
            is_prose = line.startswith("%%begin")
        if line.startswith("X:"):
            sections.append([])
        said = re.sub(r"(?<!\\)%.*", "", re.sub(r"^%%", "I:", line)).rstrip()
        if not is_prose and (said or not line):
            sections[-1].append((number, said))
    header, *tunes = sections
    # X: is often left out of a tune that is typed alone, or that comes first.
    keys = [n for n, (_, line) in enumerate(header) if line.startswith("K:")]
    if keys and any("|" in line or not tunes for _, line in header[keys[0] + 1 :] if line):
        header, tunes = [], [header, *tunes]
    shared = [(n, line) for n, line in header if line.startswith(("L:", "M:", "I:", "U:", "m:"))]
    return [shared + tune for tune in tunes]


def title_in(lines: Lines) -> str:
    return next((plain(line[2:]) for _, line in lines if line.startswith("T:")), "")


def plain(text: str) -> str:
    """With accents such as \\'e and &eacute; as letters."""

    def letter(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 5:
            return chr(int(code[1:], 16))
        if code in LIGATURES or len(code) == 1:
            return LIGATURES.get(code, code)
        return unicodedata.normalize("NFC", code[1] + ACCENTS[code[0]])

    codes = rf"u[0-9a-fA-F]{{4}}|{'|'.join(LIGATURES)}|[{''.join(ACCENTS)}][A-Za-z]|[\\%&\"]"
    text = re.sub(r"&#?\w+;", lambda found: html.unescape(found[0]), text)
    text = re.sub(rf"\\({codes})", letter, text)
    return "".join(filter(str.isprintable, " ".join(text.split())))
