// The Phasewalk device: its panel, and what pressing Vary sets in motion.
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
include("phasewalk.write.js");

var panel = {method: "auto", amount: 40, takes: 4, seed: 1, hold: 0};
var partnerId = 0;
var lastSeed = null;
var busy = false;
var loaded = false;

// live.thisdevice bangs again when a preset is loaded or saved.
function ready() {
    if (!loaded) {
        loaded = true;
        connect();
    }
}

function method(name) {
    panel.method = String(name).toLowerCase();
}

function amount(percent) {
    panel.amount = percent;
}

function takes(count) {
    panel.takes = Math.round(count);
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

function partner() {
    guarded(function () {
        var clip = readClip(selectedClip());
        partnerId = clip.id;
        outlet(TO_PANEL, ["partner", "set", clip.label]);
        say("Now select the clip to vary, and choose Chimaera or Sieve.");
    });
}

function vary() {
    if (busy || !loaded) {
        return;
    }
    guarded(function () {
        var source = readClip(selectedClip());
        var partners = panel.method === "chimaera" || panel.method === "sieve" ? [readPartner()] : [];
        var settings = {
            method: panel.method,
            amount: Math.round(panel.amount * 10) / 1000,
            takes: panel.takes,
            seed: panel.hold ? panel.seed : Math.floor(Math.random() * DRAWN_SEEDS)
        };
        checkWritable(source);
        busy = true;
        say("Varying " + source.label + "...");
        ask(requestFor(source, partners, settings), function (reply) {
            var result = resultFrom(reply);
            lastSeed = result.seed;
            writeTakes(source, partners, result, finish);
        });
    });
}

function readPartner() {
    var clip = byId(partnerId);
    if (!exists(clip)) {
        throw new Refusal("This method needs a second clip. Select one and press Second Clip.");
    }
    return readClip(clip);
}

function say(text) {
    outlet(TO_PANEL, ["status", "set", text]);
}

function finish(text) {
    busy = false;
    say(text);
}

// Something that the user can put right, in words for the panel.
function Refusal(text) {
    this.text = text;
}

// Whatever goes wrong shows on the panel, and leaves the device ready for another try.
function guarded(action) {
    try {
        action();
    } catch (problem) {
        dropRequest();
        finish(problem instanceof Refusal ? problem.text : "Phasewalk hit a bug: " + problem);
    }
}

function counted(count, noun) {
    return count + " " + noun + (count === 1 ? "" : "s");
}
