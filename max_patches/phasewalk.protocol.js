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
var LOOP_SECTIONS = ["A", "drop", "chorus"];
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
    "track": {"fields": ["token", "port", "job", "part", "parts"], "row": ["character"]},
    "metres": {"fields": ["token", "port", "job", "part", "parts"], "row": ["numerator", "denominator", "start"]},
    "tempos": {"fields": ["token", "port", "job", "part", "parts"], "row": ["start", "pace"]},
    "pedal": {"fields": ["token", "port", "job", "part", "parts"], "row": ["start", "end"]},
    "bends": {"fields": ["token", "port", "job", "part", "parts"], "row": ["start", "end"]},
    "pads": {"fields": ["token", "port", "job", "part", "parts"], "row": ["pitch", "character"]},
    "tuning": {"fields": ["token", "port", "job", "part", "parts"], "row": ["cents"]},
    "once": {"fields": ["token", "port", "job", "part", "parts"], "row": []},
    "band": {"fields": ["token", "port", "job", "part", "parts"], "row": []},
    "notes": {"fields": ["token", "port", "job", "part", "parts"], "row": ["pitch", "start", "duration", "velocity", "mute", "probability", "velocity_deviation", "release_velocity"]},
    "selection": {"fields": ["token", "port", "job", "part", "parts"], "row": ["note"]},
    "poll": {"fields": ["token", "port", "job", "round"], "row": ["part"]},
    "done": {"fields": ["token", "port", "job"], "row": []},
    "cancel": {"fields": ["token", "port", "job"], "row": []},
    "untune": {"fields": ["token", "port"], "row": []},
    "watch": {"fields": ["token", "port"], "row": []},
    "playing": {"fields": ["token", "port", "request", "take"], "row": []},
    "verdict": {"fields": ["token", "port", "kept"], "row": ["character"]},
    "follow": {"fields": ["token", "port"], "row": []},
    "abort": {"fields": ["token", "port", "id"], "row": []},
    "deliver": {"fields": ["token", "port", "job", "id", "take", "clip", "device"], "row": []},
    "stop": {"fields": ["token", "port"], "row": []},
    "welcome": {"fields": ["token", "version", "tuned", "devices", "open", "workers"], "row": [], "ranges": [[1, 16777215], [0, 16777215], [0, 16777215], [0, 16777215], [0, 16777215], [0, 16777215]]},
    "missing": {"fields": ["token", "job", "round"], "row": ["part"], "ranges": [[1, 16777215], [0, 16777215], [0, 16777215], [0, 99999]]},
    "working": {"fields": ["token", "job", "progress"], "row": [], "ranges": [[1, 16777215], [0, 16777215], [0, 1000]]},
    "failed": {"fields": ["token", "job"], "row": ["character"], "ranges": [[1, 16777215], [0, 16777215], [0, 1114111]]},
    "result": {"fields": ["token", "job", "part", "parts", "seed"], "row": [], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 16777215]]},
    "key": {"fields": ["token", "job", "part", "parts"], "row": ["character"], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 1114111]]},
    "remarks": {"fields": ["token", "job", "part", "parts"], "row": ["character"], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 1114111]]},
    "take": {"fields": ["token", "job", "part", "parts", "change", "period"], "row": [], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 1000], [0, 16777215]]},
    "method": {"fields": ["token", "job", "part", "parts"], "row": ["character"], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 1114111]]},
    "recipe": {"fields": ["token", "job", "part", "parts"], "row": ["character"], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 1114111]]},
    "part": {"fields": ["token", "job", "part", "parts", "role", "end"], "row": [], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 4], [-16777215, 16777215]]},
    "played": {"fields": ["token", "job", "part", "parts"], "row": ["pitch", "start", "duration", "velocity", "mute", "probability", "velocity_deviation", "release_velocity", "parent", "origin", "changed"], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 127], [-16777215, 16777215], [1, 16777215], [0, 127], [0, 1], [0, 1000], [-127, 127], [0, 127], [0, 16777215], [-1, 16777215], [0, 1]]},
    "device": {"fields": ["token", "device"], "row": ["character"], "ranges": [[1, 16777215], [1, 16777215], [0, 1114111]]},
    "following": {"fields": ["token", "id", "take"], "row": [], "ranges": [[1, 16777215], [1, 16777215], [0, 16777215]]},
    "offer": {"fields": ["token", "job"], "row": [], "ranges": [[1, 16777215], [0, 16777215]]},
    "source": {"fields": ["token", "job", "part", "parts", "request", "number", "start", "numerator", "denominator"], "row": [], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 16777215], [1, 16777215], [-16777215, 16777215], [1, 255], [1, 64]]},
    "label": {"fields": ["token", "job", "part", "parts"], "row": ["character"], "ranges": [[1, 16777215], [0, 16777215], [0, 99999], [1, 100000], [0, 1114111]]},
    "delivered": {"fields": ["token", "job"], "row": [], "ranges": [[1, 16777215], [0, 16777215]]}
};
