// Where Live is in the bar and in a loop, and when a launch will take effect.

// The values of a clip's `launch_quantization` for Global and for one bar.
var GLOBAL = 0, ONE_BAR = 5;
// From the next value on, the beats of each: a half note, its triplet, a quarter, and so on.
var QUANTA = [2, 4 / 3, 1, 2 / 3, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 1 / 8];
var STOP_BUTTON = -2;
// A launch nearer to the bar line than this might miss it.
var LAUNCH_SECONDS = 0.08;
// A loop that will not end on a bar line in this many laps is replaced on the nearest.
var MOST_LAPS = 16;
// The same for a return to the source, in bars.
var MOST_BARS_HOME = 16;

function beatsInBar() {
    return 4 * numberOf(song(), "signature_numerator") / numberOf(song(), "signature_denominator");
}

function beatsOfTurn() {
    return panel.every * beatsInBar();
}

function fireClip(clip) {
    invoke(slotHolding(clip), "fire");
}

// Not in legato, and without selecting it.
function fireScene(scene) {
    invoke(scene, "fire", 0, 0);
}

function playingOn(track) {
    return clipIn(slotOf(track, numberOf(track, "playing_slot_index")));
}

// It plays, or is about to.
function isLaunched(clip) {
    return exists(clip) && (Boolean(numberOf(clip, "is_playing")) || heardOn(trackOf(clip)) === clip);
}

// 0 if the track is about to stop.
function launchedOrPlaying(track) {
    return numberOf(track, "fired_slot_index") === STOP_BUTTON ? 0 : heardOn(track);
}

// A lap starts where a launch does, at the start marker.
function beatsIntoLap(clip) {
    var length = numberOf(clip, "length");
    var beats = numberOf(clip, "playing_position") - numberOf(clip, "start_marker");
    return (beats % length + length) % length;
}

// Whether the clip, launched now, would start when a lap of the one that plays ends.
function isTimeToLaunch(clip, playing, isHome) {
    var length = numberOf(playing, "length"), left = length - beatsIntoLap(playing);
    var bar = beatsInBar(), perSecond = numberOf(song(), "tempo") / 60;
    var own = numberOf(clip, "launch_quantization");
    var value = own === GLOBAL ? numberOf(song(), "clip_trigger_quantization") + 1 : own;
    var quantum = value === 1 ? 0 : Math.min(QUANTA[value - ONE_BAR - 1] || bar, bar);
    var look = perSecond * EVOLVE_MS / 1000, margin = perSecond * LAUNCH_SECONDS;
    if (quantum < 2 * look + margin) {
        return left <= Math.max(quantum, 1.2 * look);
    }
    var end = numberOf(song(), "current_song_time") + left;
    var laps = lapsToBarLine(end, length, isHome ? MOST_BARS_HOME * bar / length : MOST_LAPS);
    return laps <= 0 && left > margin && left < quantum - margin;
}

// How many more laps after beat `end` until one ends on a bar line. It is -1 if that is over `most`.
function lapsToBarLine(end, length, most) {
    var bar = beatsInBar();
    for (var laps = 0; laps <= most; laps++) {
        var bars = (end + laps * length) / bar;
        if (Math.abs(bars - Math.round(bars)) * bar < 0.25) {
            return laps;
        }
    }
    return -1;
}

// Whatever the Set's own quantisation, and the source's launch mode.
function launchOnTheBar(clip) {
    update(clip, "launch_quantization", ONE_BAR);
    update(clip, "launch_mode", 0);
}

function launchLike(source, clip) {
    copySettings(source, clip, ["launch_quantization", "launch_mode"]);
}
