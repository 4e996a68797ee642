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
include("phasewalk.marks.js");
include("phasewalk.tasks.js");
include("phasewalk.presses.js");
include("phasewalk.link.js");
include("phasewalk.api.js");
include("phasewalk.clips.js");
include("phasewalk.read.js");
include("phasewalk.instruments.js");
include("phasewalk.tuning.js");
include("phasewalk.band.js");
include("phasewalk.parts.js");
include("phasewalk.notes.js");
include("phasewalk.takes.js");
include("phasewalk.focus.js");
include("phasewalk.places.js");
include("phasewalk.moves.js");
include("phasewalk.newclips.js");
include("phasewalk.lanes.js");
include("phasewalk.timeline.js");
include("phasewalk.locators.js");
include("phasewalk.write.js");
include("phasewalk.scenes.js");
include("phasewalk.scenetakes.js");
include("phasewalk.songs.js");
include("phasewalk.arrangement.js");
include("phasewalk.laidsongs.js");
include("phasewalk.choose.js");
include("phasewalk.verdicts.js");
include("phasewalk.tidy.js");
include("phasewalk.sources.js");
include("phasewalk.like.js");
include("phasewalk.picture.js");
include("phasewalk.preview.js");
include("phasewalk.transport.js");
include("phasewalk.evolve.js");
include("phasewalk.probes.js");
include("phasewalk.selftest.js");

var WATCH_MS = 400;
// The panel's width without its set-up controls, and with them.
var FOLDED_WIDTH = 660, FULL_WIDTH = 852;
// How many sent clips are remembered, for takes that the monitor sends back.
var REMEMBERED = 8;

var panel = {
    method: "auto", amount: 40, takes: 4, bars: 0, lock: "none", role: "auto", feel: "auto",
    density: 0, register: 0, syncopation: 0, pads: "all", where: 0, form: "auto", laysSongs: false,
    selection: 0, trackStyle: 0, seed: 1, hold: 0, evolvesScene: false, every: 4, keepsMpe: 0, tidies: 1
};
var partnerId = 0;
var lastSeed = null;
var sent = {};
var shown = {};
var loaded = false;
var watchTimer = new Timer(watchClips);

// live.thisdevice bangs again when a preset is loaded or saved.
function ready() {
    ignorePressesAWhile();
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

function feel(item) {
    panel.feel = String(item).toLowerCase();
}

function form(item) {
    panel.form = String(item).toLowerCase();
}

function songto(index) {
    panel.laysSongs = index === 1;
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

function density(percent) {
    panel.density = percent;
}

function register(percent) {
    panel.register = percent;
}

function syncopation(percent) {
    panel.syncopation = percent;
}

function pads(item) {
    panel.pads = String(item).toLowerCase();
}

function where(index) {
    panel.where = index;
}

// A width of 0 would be that of all the controls, and not the patcher's own.
function more(on) {
    outlet(TO_PANEL, ["width", "setwidth", on ? FULL_WIDTH : FOLDED_WIDTH]);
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

function keepmpe(on) {
    panel.keepsMpe = on;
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

function partner(inWindow) {
    press("Second Clip", inWindow, function () { whenIdle(rememberPartner); });
}

function rememberPartner() {
    partnerId = readClip(selectedClip()).id;
    watchClips();
    say("Now select the clip to vary, and choose Chimaera or Sieve.");
}

function vary(inWindow) {
    pressToStart("Vary", inWindow, function () {
        if (isOnEvolution() && (!openClip() || isEvolved(openClip()))) {
            renewTakes();
        } else {
            varyClip(selectedSource(), null);
        }
    });
}

function varyscene(inWindow) {
    pressToStart("Vary Scene", inWindow, function () { varyScene(selectedScene(), false, null); });
}

function arrange(inWindow) {
    pressToStart("Arrange", inWindow, function () { varyScene(selectedScene(), true, null); });
}

function pressToStart(button, inWindow, action) {
    press(button, inWindow, function () {
        if (isSlow()) {
            cancelRequest();
            finish("Stopped. No takes were written.");
        } else {
            whenIdle(action);
        }
    });
}

// Evolve gives `hooks`: {settings, before, onTake, onUnfinished, after}. Its takes do not take the focus.
// More Like This gives the take that is `liked`.
function varyClip(source, hooks, liked) {
    var isNew = isNewPart(source), scene = source.id ? homeScene(source.id) : source.scene;
    var origin = {
        source: source, partners: liked ? readLiked(liked, [source]) : isNew ? [] : partnersFor(source),
        band: newBand(), request: 0, hooks: hooks, liked: liked, home: scene
    };
    var own = liked ? likeSettings(liked, [source], origin.partners) : hooks && hooks.settings;
    source.selection = panel.selection && !isNew && !liked ? selectionOf(source) : [];
    checkWritable(source.track);
    builtOn[source.id || scene] = true;
    begin((isNew ? "Writing " : "Varying ") + source.label + "...");
    var settings = panelSettings([source], own);
    runSteps(hearingSteps(source, scene, origin.band).concat(function () {
        settings = isNew ? fitNewParts([source], origin.band, scene, own) : settings;
        origin.role = settings.role;
        // The history lists a job by its title and its parts' names.
        var title = source.name.indexOf(source.label) < 0 ? source.label : "";
        var request = requestFor([source], origin.partners, origin.band.clips, settings, 1, title);
        origin.request = ask(request, function (reply) {
            var result = resultFrom(reply, [source]);
            lastSeed = result.seed;
            if (hooks) {
                writeTakes(origin, result, null);
            } else {
                // Each clip of the Arrangement has takes of its own.
                var place = source.id && !isInSession(source.id) ? source.id : source.track;
                writeRound(place, result, [source], writeTakes.bind(null, origin));
            }
        });
        sent[origin.request] = origin;
        delete sent[origin.request - REMEMBERED];
    }));
}

// `own` are values that take the place of the panel's.
function panelSettings(sources, own) {
    function share(percent) {
        return Math.round(percent * 10) / 1000;
    }
    var bars = own && "bars" in own ? own.bars : panel.bars;
    var settings = {
        method: panel.method,
        amount: share(panel.amount),
        density: share(panel.density),
        register: share(panel.register),
        syncopation: share(panel.syncopation),
        takes: panel.takes,
        bars: bars,
        measures: chosenBars(sources, bars),
        pads: panel.pads,
        lock: panel.lock,
        role: panel.role,
        add: "none",
        song: "no",
        seed: panel.hold ? panel.seed : Math.floor(Math.random() * DRAWN_SEEDS)
    };
    // With Auto, a feel that was applied in the monitor holds.
    if (panel.feel !== "auto") {
        settings.feel = panel.feel;
    }
    Object.keys(own || {}).forEach(function (name) { settings[name] = own[name]; });
    if (settings.like) {
        delete settings.method;
    }
    return settings;
}

function longestOf(clips) {
    return clips.reduce(function (a, b) { return b.end - b.start > a.end - a.start ? b : a; });
}

// The Where menu, as bar numbers of the longest clip's takes.
function chosenBars(sources, count) {
    var longest = longestOf(sources);
    var bar = 4 * longest.numerator / longest.denominator, first = Math.max(Math.floor(longest.start / bar), 0) + 1;
    var last = count ? first + count - 1 : Math.max(Math.ceil(longest.end / bar - 1e-9), first);
    var middle = first + Math.floor((last - first + 1) / 2);
    function eachOf(step) {
        var bars = [last];
        // A setting holds only so much text.
        while (bars[0] - step >= first && bars.length < 32) {
            bars.unshift(bars[0] - step);
        }
        return bars.join();
    }
    var halves = [first + "-" + Math.max(middle - 1, first), middle + "-" + last];
    return ["all", String(last), halves[0], halves[1], eachOf(2), eachOf(4)][panel.where];
}

// A take from the monitor. If its source is not here as it was, it becomes a new clip on this track.
function receive(result, request) {
    var known = sent[result.source.request], isHere = known && isAsRead(known.source);
    result.takes[0].number = result.source.number;
    writeTakes({
        source: isHere ? known.source : {id: 0, label: result.label || "Take"},
        partners: isHere ? known.partners : [],
        band: null,
        request: request
    }, result, null);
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
    settleLocatorsOnceStopped();
    followPreview();
    partnerId = exists(partnerId) ? partnerId : 0;
    var what = panel.selection ? "Selected notes of " : "Clip: ";
    // While Evolve runs, Vary renews its takes.
    var slot = focus.open || evolution ? 0 : highlightedEmptySlot();
    show("clip", focus.open ? what + labelOf(focus.open) : slot ? "New part: " + slotLabel(slot) : "No clip selected");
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
