"""The options that name the daemon's port."""

from collections.abc import Sequence
from typing import Annotated

from cyclopts import Parameter, Token

from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.parameters import Integer

PORT = Integer("port", 0, "The daemon's UDP port.", 1024, 65535)


def _port(_: type, tokens: Sequence[Token]) -> int:
    return PORT.parse(tokens[0].value)


Port = Annotated[int, Parameter(help=PORT.help, converter=_port)]
LoginPort = Annotated[
    int | None,
    Parameter(
        help=f"{PORT.help} Default: that of the daemon that starts at login, or {DEFAULT_PORT}.",
        converter=_port,
    ),
]
