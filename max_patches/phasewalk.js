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
include("phasewalk.tasks.js");
include("phasewalk.link.js");
include("phasewalk.api.js");
include("phasewalk.clips.js");
include("phasewalk.read.js");
include("phasewalk.notes.js");
include("phasewalk.takes.js");
include("phasewalk.focus.js");
include("phasewalk.places.js");
include("phasewalk.lanes.js");
include("phasewalk.write.js");
include("phasewalk.choose.js");
include("phasewalk.probes.js");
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
var loaded = false;
var watchTimer = new Timer(watchClips);

// live.thisdevice bangs again when a preset is loaded or saved.
function ready() {
    ignorePressesFromLoading();
    if (!loaded) {
        loaded = true;
        openApi();
        observeEditor();
        connect();
        watchClips();
    }
}

// Max calls this when the device is removed.
function notifydeleted() {
    cancelRequest();
    timers.forEach(function (timer) { timer.cancel(); });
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
    press(function () { whenIdle(rememberPartner); });
}

function rememberPartner() {
    partnerId = readClip(selectedClip()).id;
    watchClips();
    say("Now select the clip to vary, and choose Chimaera or Sieve.");
}

function vary() {
    press(function () {
        if (isSlow()) {
            cancelRequest();
            finish("Stopped. No takes were written.");
        } else {
            whenIdle(varySelectedClip);
        }
    });
}

function varySelectedClip() {
    var source = readClip(selectedClip());
    var partners = partnersFor(source);
    source.selection = panel.selection ? selectionOf(source) : [];
    checkWritable(trackOf(source.id));
    begin("Varying " + source.label + "...");
    var job = ask(requestFor(source, partners, panelSettings(), 1), function (reply) {
        var result = resultFrom(reply);
        lastSeed = result.seed;
        writeTakes(source, partners, result, 1);
    });
    sent[job] = {source: source, partners: partners};
    delete sent[job - REMEMBERED];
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
    if (origin && isAsRead(origin.source)) {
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
    if (!exists(partnerId)) {
        throw new Refusal(
            "This method needs a second clip. Select one and press Second Clip. " +
            "For a clip on another track, press Window first."
        );
    }
    return readClip(partnerId);
}

function watchClips() {
    watchTimer.start(WATCH_MS);
    followUser();
    partnerId = exists(partnerId) ? partnerId : 0;
    var what = panel.selection ? "Selected notes of " : "Clip: ";
    show("clip", focus.open ? what + labelOf(focus.open) : "No clip selected");
    show("partner", partnerId ? labelOf(partnerId) : "None");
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
    say("Varying... " + 10 * Math.floor(share * 10) + "%. Press Vary to stop.");
}

function say(text) {
    show("status", text);
}

function counted(count, noun) {
    return count + " " + noun + (count === 1 ? "" : "s");
}
