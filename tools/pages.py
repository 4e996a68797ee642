"""The pages of the manual, and the marked blocks in them that programs fill."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(kind):
    """Matches `<!-- KIND: NAME -->` up to `<!-- end -->`. Its groups are the mark and the name."""
    return re.compile(rf"(<!-- {kind}: ([\w.]+) -->\n).*?(?=<!-- end -->)", re.DOTALL)


def filled(page, kind, text_for):
    """The page with new text in each block of this kind for whose name there is any."""

    def block(match):
        text = text_for(match[2])
        return match[0] if text is None else match[1] + text

    return blocks(kind).sub(block, page.read_text(encoding="utf-8"))


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |\n" for line in lines
    )
