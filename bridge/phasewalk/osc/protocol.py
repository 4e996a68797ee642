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


TOKEN = Field("token", 1, BIG, "Identifies the client")
PORT = Field("port", 1024, 65535, "Where the client listens")
JOB = Field("job", 0, BIG, "The client's new number for each request")
PART = Field("part", 0, 99_999, "A message's place in its request or reply")
PARTS = Field("parts", 1, 100_000, "How many messages that request or reply has")
ROUND = Field("round", 0, BIG, "Counts the client's polls")
PROTOCOL = Field("version", 0, BIG, f"Currently {VERSION}")
STORED = Field("id", 1, BIG, "A stored job's number, from `phasewalk history --json`")
PLAYED = Field("take", 0, BIG, "0 is the source")
DEVICE = Field("device", 1, BIG, "A device's token")
#: Text goes as numbers, because Max never frees a string.
TEXT = (Field("character", 0, 0x10FFFF, "A Unicode code point"),)
START, END = (Field(name, -BIG, BIG, "A time, which may be negative") for name in ("start", "end"))
SPAN = (START, END)
METRE = (
    Field("numerator", 1, 255, "Beats in a bar"),
    Field("denominator", 1, 64, "A power of two"),
    START,
)
NOTE = (
    Field("pitch", 0, 127, "MIDI pitch"),
    START,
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
        "Optional. Gets a `welcome` once the daemon is ready. The text names a device's track.",
        CLIENT,
        (PROTOCOL, Field("device", 0, 1, "1 for a device in a DAW")),
        TEXT,
    ),
    Message(
        "vary",
        "Opens a request.",
        REQUEST,
        (PROTOCOL, Field("keep", 0, 1, "0 leaves it out of the history")),
    ),
    Message("title", "Names the job in the history.", REQUEST, row=TEXT),
    Message("settings", "Lines of `KEY=VALUE`.", REQUEST, row=TEXT),
    Message(
        "clip",
        "Opens a clip, and gives the region that plays.",
        REQUEST,
        (
            Field("use", 0, 65, "0 is varied, 1 only heard, and others are partners"),
            *SPAN,
            Field("percussion", 0, 1, "1 if known to be drums"),
            Field("loops", 0, 1, "1 if the host repeats exactly this region"),
            Field("scale", 0, 4095, "Bit n is pitch class n of the host's scale, if any"),
        ),
    ),
    Message("name", "The clip's name.", REQUEST, row=TEXT),
    Message("track", "Its track's name.", REQUEST, row=TEXT),
    Message(
        "metres",
        "Time signatures. The default is 4/4.",
        REQUEST,
        row=METRE,
    ),
    Message(
        "tempos",
        "The default is 120 beats a minute.",
        REQUEST,
        row=(START, Field("pace", 1, BIG, "Microseconds in a quarter note")),
    ),
    Message("pedal", "Where the sustain pedal is down.", REQUEST, row=SPAN),
    Message("bends", "Where the pitch wheel is off centre.", REQUEST, row=SPAN),
    Message(
        "pads",
        "Drum pads' names, by letter. Takes add only pads whose names tell their kind.",
        REQUEST,
        row=(NOTE[0], *TEXT),
    ),
    Message(
        "tuning",
        "All 128 keys, from key 0.",
        REQUEST,
        row=(Field("cents", -100_000, 100_000, "A key's pitch, normally 100 times its number"),),
    ),
    Message("once", "The clip's Loop is off.", REQUEST),
    Message(
        "band",
        "Leaves this clip, of `use` 1, out of the reply.",
        REQUEST,
    ),
    Message("notes", "In any order.", REQUEST, row=NOTE),
    Message(
        "selection",
        "Only these notes may change.",
        REQUEST,
        row=(Field("note", 0, BIG, "A note's place in the order sent"),),
    ),
    Message(
        "poll",
        "Asks for these parts of the reply, or else the first ones.",
        (*CLIENT, JOB),
        (ROUND,),
        (PART,),
    ),
    Message("done", "Frees the reply.", (*CLIENT, JOB)),
    Message("cancel", "Makes the request fail.", (*CLIENT, JOB)),
    Message("untune", "Clears the tuned values. Gets a `welcome`.", CLIENT),
    Message("watch", "Gets each `device`, then a `welcome`.", CLIENT),
    Message(
        "playing",
        "Tells the monitor what a device plays.",
        CLIENT,
        (
            Field("request", 1, BIG, "The device's or offer's `job`"),
            PLAYED,
        ),
    ),
    Message(
        "verdict",
        "Judges a take. The text is its recipe's `moves`.",
        CLIENT,
        (Field("kept", 0, 1, "1 if kept, 0 if discarded"),),
        TEXT,
    ),
    Message("follow", "Gets a `following`, if a device has played a take.", CLIENT),
    Message("abort", "Stops any client's job. Gets a `welcome`.", CLIENT, (STORED,)),
    Message(
        "deliver",
        "Offers a stored take to a device. Repeat it until `delivered` or `failed`.",
        (*CLIENT, JOB),
        (
            STORED,
            Field("take", 1, BIG, "Which take of its job"),
            Field("clip", 0, BIG, "Which clip, from 0"),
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
            Field("tuned", 0, BIG, "Counts tuned values"),
            Field("devices", 0, BIG, "Counts connected devices"),
            Field("open", 0, BIG, "Counts unfinished requests"),
            Field("workers", 0, BIG, "Counts ready workers"),
        ),
    ),
    Message(
        "missing",
        "Send these parts, skipping any that do not exist.",
        (TOKEN, JOB),
        (ROUND,),
        (PART,),
    ),
    Message(
        "working",
        "The request has arrived whole.",
        (TOKEN, JOB),
        (Field("progress", 0, 1000, "In thousandths"),),
    ),
    Message("failed", "The request is over, for this reason.", (TOKEN, JOB), row=TEXT),
    Message("result", "Opens a reply.", REPLY, (Field("seed", 0, BIG, "The seed used"),)),
    Message("key", "Such as `A minor`.", REPLY, row=TEXT),
    Message("remarks", "Lines to show the user.", REPLY, row=TEXT),
    Message(
        "take",
        "Opens a take.",
        REPLY,
        (
            Field("change", 0, 1000, "Thousandths of the notes that changed"),
            Field("period", 0, BIG, "Ticks after which the source was repeated, or 0"),
        ),
    ),
    Message("method", "The method's name.", REPLY, row=TEXT),
    Message("recipe", "JSON.", REPLY, row=TEXT),
    Message(
        "part",
        "Opens the take's version of the next clip with `use` 0 or 1.",
        REPLY,
        (Field("role", 0, 4, "0 melody, 1 bass, 2 chords, 3 piano, 4 drums"), END),
    ),
    Message(
        "played",
        "All of that part's notes.",
        REPLY,
        row=(
            *NOTE,
            Field("parent", 0, BIG, "0 for the clip itself, else the nth partner clip sent"),
            Field("origin", -1, BIG, "The `note` that it came from, or -1"),
            Field("changed", 0, 1, "0 for the clip's own note, or its repeat"),
        ),
    ),
    Message("device", "A device's name.", (TOKEN,), (DEVICE,), TEXT),
    Message("following", "The take that last began to play.", (TOKEN,), (STORED, PLAYED)),
    Message("offer", "A take is waiting.", (TOKEN, JOB)),
    Message(
        "source",
        "In an offer, after `result`: the source clip.",
        REPLY,
        (
            Field("request", 0, BIG, "The device's `job` that sent it, or 0"),
            Field("number", 1, BIG, "Which take of its job"),
            START,
            *METRE[:2],
        ),
    ),
    Message("label", "That clip's name.", REPLY, row=TEXT),
    Message("delivered", "The device has the take.", (TOKEN, JOB)),
)

MESSAGES = {message.name: message for message in (*TO_DAEMON, *TO_CLIENT)}
