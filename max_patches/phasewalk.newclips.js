// Making the clip that a take is written into.
// A duplicate has its source's Follow Action, which a device can neither see nor turn off. So a take is
// a new clip with the source's settings, unless the source has something that only a duplicate keeps.

var CLIP_SETTINGS = ["launch_mode", "launch_quantization", "legato", "velocity_amount", "muted"];

// Gives {clip, isDuplicate}. A new clip has no notes, and ends on beat `end` if it can.
function clipLike(original, slot, end) {
    if (canBeNew(original)) {
        var clip = emptyClipIn(slot, Math.max(end, 1));
        if (copyGroove(original, clip)) {
            copySettings(original, clip, CLIP_SETTINGS);
            return {clip: clip, isDuplicate: false};
        }
        deleteClip(clip);
    }
    return {clip: duplicateIn(slot, original), isDuplicate: true};
}

// A device cannot see MPE, so the user says whether there is any.
function canBeNew(original) {
    return !panel.keepsMpe && numberOf(original, "is_midi_clip") && !numberOf(original, "has_envelopes");
}

function emptyClipIn(slot, length) {
    checkWritable(trackOf(slot));
    invoke(slot, "create_clip", length);
    // create_clip does not always return the clip.
    return made(clipIn(slot));
}

function duplicateIn(slot, original) {
    checkUnfrozen(trackOf(slot));
    invoke(slotHolding(original), "duplicate_clip_to", "id " + slot);
    return made(clipIn(slot));
}

function made(id) {
    if (!exists(id)) {
        throw new Refusal("Live would not make a clip for the take. Try again, or press Self-test.");
    }
    return id;
}

function grooveOf(clip) {
    return numberOf(clip, "has_groove") ? childId(clip, "groove") : 0;
}

// Whether it worked. Live may give each new clip a groove, which a device cannot take off.
function copyGroove(original, clip) {
    var groove = grooveOf(original);
    if (groove && groove !== grooveOf(clip)) {
        assign(clip, "groove", "id " + groove);
    }
    return groove === grooveOf(clip) && numberOf(original, "has_groove") === numberOf(clip, "has_groove");
}

function copySettings(original, clip, properties) {
    properties.forEach(function (property) { update(clip, property, numberOf(original, property)); });
}

// For the status line, from how many of a job's clips are of each kind.
function copyingText(counts, isNew) {
    return [
        counts.duplicates ? "Follow Actions were copied too." : "",
        counts.fresh && !isNew ? "To copy any MPE, turn on Keep MPE." : ""
    ].filter(Boolean).join(" ");
}
