// Live 12's tuning system. A device cannot see Bypass Tuning, so every pitched part is taken to follow it.

var MIDDLE_C = 60;
// The most that a `tuning` message carries.
var MOST_CENTS = 100000;

// 0 if none is loaded, or this version of Live does not show it.
function tuningSystem() {
    return offers(song(), "tuning_system") ? childId(song(), "tuning_system") : 0;
}

// Gives {steps, octave} in cents, or null if Live's answer makes no sense.
function stepsOf(system) {
    // The steps come as JSON with one array in it, whose key is not documented.
    var text = valuesOf(system, "note_tunings").join(" "), array = /\[(.*)\]/.exec(text.replace(/\s/g, " "));
    var steps = (array ? array[1] : text).split(/[\s,]+/).filter(Boolean).map(Number);
    var octave = numberOf(system, "pseudo_octave_in_cents");
    return steps.length && steps.every(isFinite) && octave > 0 ? {steps: steps, octave: octave} : null;
}

// Rows of a `tuning` message, or none. As for a saved Set, the first step is taken to lie on middle C.
function tuningRows() {
    var system = tuningSystem(), tuning = system && stepsOf(system), rows = [];
    for (var key = 0; tuning && key < 128; key++) {
        var count = tuning.steps.length, octaves = Math.floor((key - MIDDLE_C) / count);
        var cents = 100 * MIDDLE_C + octaves * tuning.octave + tuning.steps[key - MIDDLE_C - octaves * count];
        rows.push({cents: Math.min(Math.max(Math.round(cents), -MOST_CENTS), MOST_CENTS)});
    }
    return rows;
}

function tuningText() {
    var system = tuningSystem();
    return system && !stepsOf(system) ? "Live's tuning could not be read, so new pitches may not suit it." : "";
}
