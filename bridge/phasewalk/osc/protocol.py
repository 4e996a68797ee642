"""Every message, declared once. The codec, the device's script and the docs follow this table."""

from dataclasses import dataclass

VERSION = 1
HOST = "127.0.0.1"
DEFAULT_PORT = 19770
PREFIX = "/phasewalk/"

#: Max is known to pass a message of this many numbers whole. It is about 1,000 bytes.
MOST_ARGUMENTS = 196
#: Parts sent before waiting for the other side, well inside Max's queue of 512 messages.
WINDOW = 32
MOST_NOTES = 20_000
MOST_BEATS = 4096
#: Every number is smaller than this, so it is exact as an OSC float too.
BIG = 2**24 - 1

#: Job numbers from here up are the daemon's own, for takes that it offers to a device.
FIRST_OFFER = 2**23
#: The parameters that the device sends with every request, so that tuning them has no effect on it.
PANEL_PARAMETERS = (
    "method", "amount", "density", "register", "syncopation", "takes", "bars", "measures", "pads",
    "lock", "role", "add", "song", "seed",
)  # fmt: skip
#: A clip's `use`. Larger numbers are partners.
VARIED, HEARD, FIRST_PARTNER = range(3)


@dataclass(frozen=True)
class Field:
    name: str
    low: int
    high: int
    help: str


@dataclass(frozen=True)
class Message:
    name: str
    help: str
    #: What it opens with, and what follows that.
    header: tuple[Field, ...]
    fields: tuple[Field, ...] = ()
    #: Fields that then repeat, as one row after another.
    row: tuple[Field, ...] = ()

    @property
    def most_rows(self) -> int:
        return (MOST_ARGUMENTS - len(self.header) - len(self.fields)) // len(self.row)


def _time(name: str, help: str) -> Field:
    return Field(name, -BIG, BIG, f"{help}, in ticks")


TOKEN = Field("token", 1, BIG, "The client's random name for itself")
PORT = Field("port", 1024, 65535, "The port on which the client listens")
JOB = Field("job", 0, BIG, "The client's number for the request, new each time")
PART = Field("part", 0, 99_999, "This message's place in the request or reply, from 0")
PARTS = Field("parts", 1, 100_000, "How many messages the request or reply has")
ROUND = Field("round", 0, BIG, "Counts the client's polls")
PROTOCOL = Field("version", 0, BIG, f"The sender's protocol version: {VERSION}")
STORED = Field("id", 1, BIG, "A job's number, as `phasewalk history` and the monitor list it")
PLAYED = Field("take", 0, BIG, "From 1, or 0 for the source")
DEVICE = Field("device", 1, BIG, "A device's token")
TEXT = (Field("character", 0, 0x10FFFF, "A Unicode code point"),)
SPAN = (_time("start", "Where it begins"), _time("end", "Where it ends"))
METRE = (
    Field("numerator", 1, 255, "Beats in a bar"),
    Field("denominator", 1, 64, "A power of two"),
    _time("start", "Its first bar line"),
)
NOTE = (
    Field("pitch", 0, 127, "MIDI pitch"),
    _time("start", "Onset"),
    Field("duration", 1, BIG, "Rounded end minus rounded start, in ticks"),
    Field("velocity", 0, 127, "Rounded"),
    Field("mute", 0, 1, "1 if muted"),
    Field("probability", 0, 1000, "In thousandths"),
    Field("velocity_deviation", -127, 127, "Rounded"),
    Field("release_velocity", 0, 127, "Rounded"),
)

CLIENT = (TOKEN, PORT)
REQUEST = (*CLIENT, JOB, PART, PARTS)
REPLY = (TOKEN, JOB, PART, PARTS)

TO_DAEMON = (
    Message(
        "hello",
        "Asks for a `welcome`, which comes once the workers are warm. "
        "A device repeats it every 2 seconds, with its track's name.",
        CLIENT,
        (PROTOCOL, Field("device", 0, 1, "1 if the client is a device in a DAW")),
        TEXT,
    ),
    Message(
        "vary",
        "Opens a request.",
        REQUEST,
        (PROTOCOL, Field("keep", 0, 1, "0 for a preview, which the history does not get")),
    ),
    Message("title", "What the history calls the job, such as a file's name.", REQUEST, row=TEXT),
    Message("settings", "Parameters, as lines of `KEY=VALUE`.", REQUEST, row=TEXT),
    Message(
        "clip",
        "Opens a clip. The parts up to the next `clip` belong to it.",
        REQUEST,
        (
            Field("use", 0, 65, "0 to vary it, 1 if it only sounds along, 2 and up for partners"),
            _time("start", "Where the part that plays begins"),
            _time("end", "Where it ends"),
            Field("percussion", 0, 1, "1 if it is known to play drums"),
            Field("loops", 0, 1, "1 if the host repeats exactly this region"),
            Field("scale", 0, 4095, "The host's scale: bit n is pitch class n. 0 for none"),
        ),
    ),
    Message("name", "The clip's name.", REQUEST, row=TEXT),
    Message("track", "Its track's name, which may tell what part it is.", REQUEST, row=TEXT),
    Message(
        "metres",
        "The clip's time signatures, in order. 4/4 if there are none.",
        REQUEST,
        row=METRE,
    ),
    Message(
        "tempos",
        "The tempo, for listening and export. 120 if there is none.",
        REQUEST,
        row=(SPAN[0], Field("pace", 1, BIG, "Microseconds in a quarter note")),
    ),
    Message("pedal", "Where the sustain pedal is down, in order.", REQUEST, row=SPAN),
    Message("bends", "Where the pitch wheel is off centre, in order.", REQUEST, row=SPAN),
    Message(
        "pads",
        "The names of a drum instrument's filled pads, a letter at a time. A take may add those "
        "whose names tell their kind, and no others.",
        REQUEST,
        row=(NOTE[0], *TEXT),
    ),
    Message(
        "tuning",
        "For a clip whose key n does not sound at 100 n cents: all 128 keys, from key 0.",
        REQUEST,
        row=(Field("cents", -100_000, 100_000, "The pitch at which the key sounds"),),
    ),
    Message("once", "The clip's Loop is off, so the host plays it once at a launch.", REQUEST),
    Message(
        "band",
        "The clip, which has `use` 1, gets no `part` in the reply and is not made longer.",
        REQUEST,
    ),
    Message("notes", "The clip's notes, in any order.", REQUEST, row=NOTE),
    Message(
        "selection",
        "If any are sent, only these notes of the clip may change.",
        REQUEST,
        row=(Field("note", 0, BIG, "A note's place in the order sent"),),
    ),
    Message(
        "poll",
        "Asks how a request stands, and for these parts of its reply (the first ones, if none).",
        (*CLIENT, JOB),
        (ROUND,),
        (PART,),
    ),
    Message("done", "Lets the daemon forget a reply.", (*CLIENT, JOB)),
    Message("cancel", "Stops the client's own request, which then fails.", (*CLIENT, JOB)),
    Message("untune", "Resets the tuned parameters. Answered by a `welcome`.", CLIENT),
    Message("watch", "Asks for a `device` for each one connected, then a `welcome`.", CLIENT),
    Message(
        "playing",
        "A device tells which take it plays, for the monitor to show. Not answered.",
        CLIENT,
        (
            Field("request", 1, BIG, "The job number of the device's request, or of an offer"),
            PLAYED,
        ),
    ),
    Message(
        "verdict",
        "A take was kept or discarded. The text is the `moves` of its recipe. Not answered.",
        CLIENT,
        (Field("kept", 0, 1, "1 if it was kept"),),
        TEXT,
    ),
    Message("follow", "Asks for a `following`, which comes if a device has played a take.", CLIENT),
    Message("abort", "Stops any client's job. Answered by a `welcome`.", CLIENT, (STORED,)),
    Message(
        "deliver",
        "Offers a stored take to a device. Repeat it until `delivered` or `failed`.",
        (*CLIENT, JOB),
        (
            STORED,
            Field("take", 1, BIG, "From 1"),
            Field("clip", 0, BIG, "Which clip of the piece, from 0"),
            DEVICE,
        ),
    ),
    Message("stop", "Stops the daemon.", CLIENT),
)

TO_CLIENT = (
    Message(
        "welcome",
        "The daemon is there.",
        (TOKEN,),
        (
            PROTOCOL,
            Field("tuned", 0, BIG, "How many parameters are tuned"),
            Field("devices", 0, BIG, "How many devices have said hello lately"),
            Field("open", 0, BIG, "How many requests are arriving, waiting or running"),
            Field("workers", 0, BIG, "How many workers are warm"),
        ),
    ),
    Message(
        "missing",
        "Answers a poll: send these parts of the request. Skip any that it does not have.",
        (TOKEN, JOB),
        (ROUND,),
        (PART,),
    ),
    Message(
        "working",
        "Answers a poll: the request is whole, and not finished.",
        (TOKEN, JOB),
        (Field("progress", 0, 1000, "In thousandths"),),
    ),
    Message("failed", "The request is over, for this reason.", (TOKEN, JOB), row=TEXT),
    Message("result", "Opens a reply.", REPLY, (Field("seed", 0, BIG, "The seed that was used"),)),
    Message("key", "The key that the engine found, such as `A minor`.", REPLY, row=TEXT),
    Message("remarks", "Lines to show the user.", REPLY, row=TEXT),
    Message(
        "take",
        "Opens a take. The parts up to the next `take` belong to it.",
        REPLY,
        (
            Field("change", 0, 1000, "The share of notes that changed, in thousandths"),
            Field("period", 0, BIG, "Ticks after which the source was repeated, or 0"),
        ),
    ),
    Message("method", "The method that made the take.", REPLY, row=TEXT),
    Message("recipe", "The take's recipe, as JSON.", REPLY, row=TEXT),
    Message(
        "part",
        "Opens the take's version of the next clip with `use` 0 or 1.",
        REPLY,
        (Field("role", 0, 4, "0 melody, 1 bass, 2 chords, 3 piano, 4 drums"), SPAN[1]),
    ),
    Message(
        "played",
        "All the notes of that part, changed or not.",
        REPLY,
        row=(
            *NOTE,
            Field("parent", 0, BIG, "0 for the clip itself, else the nth partner clip sent"),
            Field("origin", -1, BIG, "The note that it came from, in the order sent. -1 for none"),
            Field("changed", 0, 1, "0 if it is that note of the clip itself, or a plain repeat"),
        ),
    ),
    Message("device", "Answers a watch, with the device's name.", (TOKEN,), (DEVICE,), TEXT),
    Message("following", "The take that a device last began to play.", (TOKEN,), (STORED, PLAYED)),
    Message("offer", "A take is waiting for this device. Poll for this job.", (TOKEN, JOB)),
    Message(
        "source",
        "In an offer, after `result`: the clip that the take was made from.",
        REPLY,
        (
            Field("request", 0, BIG, "The device's own job that sent the clip, or 0"),
            Field("number", 1, BIG, "Which take of its job this is"),
            SPAN[0],
            *METRE[:2],
        ),
    ),
    Message("label", "In an offer: that clip's name.", REPLY, row=TEXT),
    Message("delivered", "The device has collected the take.", (TOKEN, JOB)),
)

MESSAGES = {message.name: message for message in (*TO_DAEMON, *TO_CLIENT)}
