"""What users are told when something goes wrong."""

import errno

MAKE_ROOM = "Free some space on that disk."


class PhasewalkError(Exception):
    """A problem that the user can fix. The message is one line: the cause, then the fix."""


class NoDaemonError(PhasewalkError):
    def __init__(self, port: int) -> None:
        super().__init__(
            f"No daemon answers on port {port}. "
            "Start one with `phasewalk serve`, or give its port with --port."
        )


def fix_for(error: OSError, otherwise: str) -> str:
    """What to do about a write that failed."""
    return MAKE_ROOM if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) else otherwise


def one_line(text: str) -> str:
    """Blank out control characters, so that a name cannot break a line or steer the terminal."""
    return "".join(" " if ord(c) < 32 or 127 <= ord(c) < 160 else c for c in text)


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 take", "4 takes"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
