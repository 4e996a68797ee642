// Generated from the daemon's declarations by `python -m tools.generate`.

var VERSION = 1;
var DEFAULT_PORT = 19770;
var PREFIX = "/phasewalk/";
var MOST_ARGUMENTS = 196;
var WINDOW = 32;
var MOST_NOTES = 20000;
var MOST_BEATS = 4096;
var BIG = 16777215;
var VARIED = 0;
var HEARD = 1;
var FIRST_PARTNER = 2;
var BEAT = 3840;
var ROLES = ["melody", "bass", "chords", "piano", "drums"];
var DRAWN_SEEDS = 100000;
var MOST_BEATS_HEARD = 128;
var MOST_NOTES_HEARD = 10000;
var MOST_TRACKS_HEARD = 32;
var PARTNER_USES = {"sieve": "harmony", "chimaera": "notes", "improvise": "manner", "morph": "notes"};
var MESSAGES = {
    "hello": {"fields": ["token", "port", "version", "device"], "row": ["character"]},
    "vary": {"fields": ["token", "port", "job", "part", "parts", "version", "keep"], "row": []},
    "title": {"fields": ["token", "port", "job", "part", "parts"], "row": ["character"]},
    "settings": {"fields": ["token", "port", "job", "part", "parts"], "row": ["character"]},
    "clip": {"fields": ["token", "port", "job", "part", "parts", "use", "start", "end", "percussion", "loops", "scale"], "row": []},
    "name": {"fields": ["token", "port", "job", "part", "parts"], "row": ["character"]},
    "metres": {"fields": ["token", "port", "job", "part", "parts"], "row": ["numerator", "denominator", "start"]},
    "tempos": {"fields": ["token", "port", "job", "part", "parts"], "row": ["start", "pace"]},
    "pedal": {"fields": ["token", "port", "job", "part", "parts"], "row": ["start", "end"]},
    "bends": {"fields": ["token", "port", "job", "part", "parts"], "row": ["start", "end"]},
    "pads": {"fields": ["token", "port", "job", "part", "parts"], "row": ["pitch", "character"]},
    "band": {"fields": ["token", "port", "job", "part", "parts"], "row": []},
    "notes": {"fields": ["token", "port", "job", "part", "parts"], "row": ["pitch", "start", "duration", "velocity", "mute", "probability", "velocity_deviation", "release_velocity"]},
    "selection": {"fields": ["token", "port", "job", "part", "parts"], "row": ["note"]},
    "poll": {"fields": ["token", "port", "job", "round"], "row": ["part"]},
    "done": {"fields": ["token", "port", "job"], "row": []},
    "cancel": {"fields": ["token", "port", "job"], "row": []},
    "untune": {"fields": ["token", "port"], "row": []},
    "watch": {"fields": ["token", "port"], "row": []},
    "playing": {"fields": ["token", "port", "request", "take"], "row": []},
    "follow": {"fields": ["token", "port"], "row": []},
    "abort": {"fields": ["token", "port", "id"], "row": []},
    "deliver": {"fields": ["token", "port", "job", "id", "take", "clip", "device"], "row": []},
    "stop": {"fields": ["token", "port"], "row": []},
    "welcome": {"fields": ["token", "version", "tuned", "devices", "open", "workers"], "row": []},
    "missing": {"fields": ["token", "job", "round"], "row": ["part"]},
    "working": {"fields": ["token", "job", "progress"], "row": []},
    "failed": {"fields": ["token", "job"], "row": ["character"]},
    "result": {"fields": ["token", "job", "part", "parts", "seed"], "row": []},
    "key": {"fields": ["token", "job", "part", "parts"], "row": ["character"]},
    "remarks": {"fields": ["token", "job", "part", "parts"], "row": ["character"]},
    "take": {"fields": ["token", "job", "part", "parts", "change", "period"], "row": []},
    "method": {"fields": ["token", "job", "part", "parts"], "row": ["character"]},
    "recipe": {"fields": ["token", "job", "part", "parts"], "row": ["character"]},
    "part": {"fields": ["token", "job", "part", "parts", "role", "end"], "row": []},
    "played": {"fields": ["token", "job", "part", "parts"], "row": ["pitch", "start", "duration", "velocity", "mute", "probability", "velocity_deviation", "release_velocity", "parent", "origin", "changed"]},
    "device": {"fields": ["token", "device"], "row": ["character"]},
    "following": {"fields": ["token", "id", "take"], "row": []},
    "offer": {"fields": ["token", "job"], "row": []},
    "source": {"fields": ["token", "job", "part", "parts", "request", "number", "start", "numerator", "denominator"], "row": []},
    "label": {"fields": ["token", "job", "part", "parts"], "row": ["character"]},
    "delivered": {"fields": ["token", "job"], "row": []}
};
