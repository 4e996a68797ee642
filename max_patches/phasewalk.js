// The Phasewalk device: its panel, and what its buttons set in motion.
// Max 8 runs ES5 only. The build pastes the included files into this one.

inlets = 1;
outlets = 3;
var TO_SENDER = 0, TO_RECEIVER = 1, TO_PANEL = 2;

setinletassist(0, "Panel values, and osc followed by a message from the daemon");
setoutletassist(TO_SENDER, "To udpsend");
setoutletassist(TO_RECEIVER, "To udpreceive");
setoutletassist(TO_PANEL, "To the panel's displays");

include("phasewalk.protocol.js");
include("phasewalk.codec.js");
include("phasewalk.link.js");
include("phasewalk.api.js");
include("phasewalk.read.js");
include("phasewalk.notes.js");
include("phasewalk.places.js");
include("phasewalk.write.js");
include("phasewalk.choose.js");
include("phasewalk.selftest.js");

var WATCH_MS = 400;
// How many sent clips are remembered, for takes that the monitor sends back.
var REMEMBERED = 8;

var panel = {
    method: "auto", amount: 40, takes: 4, bars: 0, lock: "none", role: "auto",
    selection: 0, trackStyle: 0, seed: 1, hold: 0
};
var partnerId = 0;
var lastSeed = null;
var sent = {};
var shown = {};
var busy = false;
var loaded = false;
var watchTask = new Task(watchClips, this);

// live.thisdevice bangs again when a preset is loaded or saved.
function ready() {
    if (!loaded) {
        loaded = true;
        connect();
        watchClips();
    }
}

function method(item) {
    panel.method = String(item).toLowerCase();
}

function role(item) {
    panel.role = String(item).toLowerCase();
}

// The menu's items are Same, then 1, 2, 4 bars and so on.
function bars(index) {
    panel.bars = index ? 1 << (index - 1) : 0;
}

function lock(index) {
    panel.lock = ["none", "rhythm", "pitch"][index];
}

function amount(percent) {
    panel.amount = percent;
}

function takes(count) {
    panel.takes = Math.round(count);
}

function selectiononly(on) {
    panel.selection = on;
}

function trackstyle(on) {
    panel.trackStyle = on;
}

function seed(value) {
    panel.seed = Math.round(value);
    lastSeed = null;
}

// Hold keeps the seed just heard, unless another has been typed since.
function hold(on) {
    panel.hold = on;
    if (on && lastSeed !== null) {
        panel.seed = lastSeed;
        outlet(TO_PANEL, ["seed", "set", lastSeed]);
    }
}

function daemonport(number) {
    setDaemonPort(Math.round(number));
}

function untune() {
    transmit(packet("untune"));
}

function partner() {
    whenIdle(function () {
        partnerId = readClip(selectedClip()).id;
        watchClips();
        say("Now select the clip to vary, and choose Chimaera or Sieve.");
    });
}

function vary() {
    whenIdle(function () {
        var source = readClip(selectedClip());
        var partners = partnersFor(source);
        source.selection = panel.selection ? selectionOf(source) : [];
        checkWritable(trackOf(byId(source.id)));
        begin("Varying " + source.label + "...");
        var job = ask(requestFor(source, partners, panelSettings(), 1), function (reply) {
            var result = resultFrom(reply);
            lastSeed = result.seed;
            writeTakes(source, partners, result, 1);
        });
        sent[job] = {source: source, partners: partners};
        delete sent[job - REMEMBERED];
    });
}

function panelSettings() {
    return {
        method: panel.method,
        amount: Math.round(panel.amount * 10) / 1000,
        takes: panel.takes,
        bars: panel.bars,
        lock: panel.lock,
        role: panel.role,
        seed: panel.hold ? panel.seed : Math.floor(Math.random() * DRAWN_SEEDS)
    };
}

// A take from the monitor. If its source is not here as it was, it becomes a new clip on this track.
function receive(result) {
    var origin = sent[result.source.request];
    var clip = byId(origin ? origin.source.id : 0);
    if (exists(clip) && notesJson(clip) === origin.source.json) {
        writeTakes(origin.source, origin.partners, result, result.source.number);
    } else {
        writeTakes({id: 0, label: result.label || "Take"}, [], result, result.source.number);
    }
}

function partnersFor(source) {
    if (PARTNER_USES[panel.method] === "manner") {
        return panel.trackStyle ? readSiblings(source) : [];
    }
    return PARTNER_USES[panel.method] ? [readPartner()] : [];
}

function readPartner() {
    var clip = byId(partnerId);
    if (!exists(clip)) {
        throw new Refusal("This method needs a second clip. Select one and press Second Clip.");
    }
    return readClip(clip);
}

// Polled, since an observer's callback could not be trusted to leave the Set alone.
function watchClips() {
    later(watchTask, WATCH_MS);
    var clip = openClip(), second = byId(partnerId);
    var what = panel.selection ? "Selected notes of " : "Clip: ";
    show("clip", exists(clip) ? what + labelOf(clip) : "No clip selected");
    show("partner", exists(second) ? labelOf(second) : "None");
}

function show(display, text) {
    if (shown[display] !== text) {
        shown[display] = text;
        outlet(TO_PANEL, [display, "set", text]);
    }
}

function showTuning(count) {
    if (shown.tuned !== count) {
        shown.tuned = count;
        outlet(TO_PANEL, ["tuned", "text", "Reset " + count + " Tuned"]);
        outlet(TO_PANEL, ["tuned", "hidden", count ? 0 : 1]);
    }
}

// In tenths, because each new text is a symbol that Max keeps for good.
function showProgress(share) {
    say("Varying... " + 10 * Math.floor(share * 10) + "%");
}

function say(text) {
    show("status", text);
}

function begin(text) {
    busy = true;
    say(text);
}

function finish(text) {
    busy = false;
    say(text);
}

// Something that the user can put right, in words for the panel.
function Refusal(text) {
    this.text = text;
}

function whenIdle(action) {
    if (loaded && !busy) {
        guarded(action);
    }
}

// Whatever goes wrong shows on the panel, and leaves the device ready for another try.
function guarded(action) {
    try {
        action();
    } catch (problem) {
        dropRequest();
        steps = [];
        finish(problem instanceof Refusal ? problem.text : "Phasewalk hit a bug: " + problem);
    }
}

function counted(count, noun) {
    return count + " " + noun + (count === 1 ? "" : "s");
}
