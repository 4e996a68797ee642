"""An XML parser that refuses entities, with which a tiny file can expand to gigabytes."""

from xml.parsers import expat

from phasewalk.errors import PhasewalkError


def xml_parser() -> expat.XMLParserType:
    parser = expat.ParserCreate()
    parser.EntityDeclHandler = _refuse
    return parser


def _refuse(*_: object) -> None:
    raise PhasewalkError(
        "declares XML entities, which can expand without limit. "
        "Save it again from the program that made it."
    )
