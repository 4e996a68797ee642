// What a track's devices tell about its notes: whether they are drums, their pads, and any transposition.

// Live's own kits start here. Other pads are asked for only if the clip plays them.
var FIRST_PAD = 36, BANK = 16;
var DRUM_DEVICES = /^(DrumGroupDevice|InstrumentImpulse)$/;
// A Simpler's playback mode.
var SLICING = 2;
var HIDES_PITCHES = /^Midi(Scale|Chord|Random)$/;

// The Drum Racks, Impulses and Simplers that play slices, which may sit inside Instrument Racks.
function drumDevicesOn(holder) {
    return childIds(holder, "devices").reduce(function (found, device) {
        var kind = classOf(device);
        if (kind === "InstrumentGroupDevice") {
            return Array.prototype.concat.apply(found, childIds(device, "chains").map(drumDevicesOn));
        }
        var isSliced = kind === "OriginalSimpler" && numberOf(device, "playback_mode") === SLICING;
        return isSliced || DRUM_DEVICES.test(kind) ? found.concat(device) : found;
    }, []);
}

function classOf(device) {
    return String(valuesOf(device, "class_name")[0]);
}

// Rows of a `pads` message. A blank name says that there is a rack, even if no pad is known.
// With `mayAdd`, it also names pads that the notes do not play: for a new part, all of them.
function padRows(devices, notes, mayAdd) {
    var rack = devices.filter(function (device) { return numberOf(device, "can_have_drum_pads"); })[0] || 0;
    var wanted = {}, rows = devices.length ? [{pitch: 0, character: 32}] : [];
    notes.forEach(function (note) { wanted[note.pitch] = true; });
    childIds(rack, "drum_pads").forEach(function (pad, pitch) {
        var isWanted = wanted[pitch] || !notes.length || (mayAdd && pitch >= FIRST_PAD && pitch < FIRST_PAD + BANK);
        if (isWanted && childIds(pad, "chains").length && !numberOf(pad, "mute")) {
            textRows(nameOf(pad)).slice(0, LONGEST_NAME).forEach(function (row) {
                rows.push({pitch: pitch, character: row.character});
            });
        }
    });
    return rows;
}

// The semitones that Pitch devices add, or null if the notes that sound cannot be known.
function transpositionOf(holder) {
    return childIds(holder, "devices").reduce(function (sum, device) {
        var own = sum === null ? null : transpositionBy(device);
        return own === null ? null : sum + own;
    }, 0);
}

function transpositionBy(device) {
    var kind = classOf(device);
    if (kind === "MidiEffectGroupDevice" || kind === "InstrumentGroupDevice") {
        // A rack's chains may each play in another key, but octaves do not change the harmony.
        var keepsKey = !numberOf(device, "is_active") || childIds(device, "chains").every(function (chain) {
            var semitones = transpositionOf(chain);
            return semitones !== null && semitones % 12 === 0;
        });
        return keepsKey ? 0 : null;
    }
    if ((kind !== "MidiPitcher" && !HIDES_PITCHES.test(kind)) || !numberOf(device, "is_active")) {
        return 0;
    }
    var values = {};
    childIds(device, "parameters").forEach(function (parameter) {
        values[valuesOf(parameter, "original_name").join(" ")] = numberOf(parameter, "value");
    });
    var countsDegrees = Object.keys(values).some(function (name) {
        return /Use.*Scale/.test(name) && values[name];
    });
    return kind === "MidiPitcher" && !countsDegrees ? Math.round(values.Pitch || 0) : null;
}
