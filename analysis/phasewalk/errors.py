"""What users are told when something goes wrong."""


class PhasewalkError(Exception):
    """A problem that the user can fix. The message is one line: the cause, then the fix."""


def one_line(text: str) -> str:
    """Blank out control characters, so that a name cannot break a line or steer the terminal."""
    return "".join(" " if ord(c) < 32 or 127 <= ord(c) < 160 else c for c in text)


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 take", "4 takes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
