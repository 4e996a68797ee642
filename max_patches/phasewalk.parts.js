// New parts. The daemon writes one for each clip to vary, if all of those are empty.

// Of a part for an empty slot, if no pitched part sets its length.
var PHRASE_BARS = 4;

function isNewPart(source) {
    return Boolean(source.notes) && !source.notes.length;
}

// 0 unless it is on a MIDI track. A slot may stay highlighted while the Arrangement is in front.
function highlightedEmptySlot() {
    var slot = childId(songView(), "highlighted_clip_slot"), track = trackOf(slot);
    var isUsable = track !== 0 && !clipIn(slot) && holdsMidi(track) &&
        String(valuesOf(byPath("live_app view"), "focused_document_view")[0]) === "Session";
    return isUsable ? slot : 0;
}

function sceneOfSlot(slot) {
    return sceneIds()[childIds(trackOf(slot), "clip_slots").indexOf(slot)];
}

function slotLabel(slot) {
    return partLabel(trackOf(slot), sceneOfSlot(slot));
}

function partLabel(track, scene) {
    return nameOf(track) + " for " + sceneLabel(scene);
}

// As an empty clip of one bar. No clip is put there, since that would change how the scene plays.
function readEmptySlot(slot) {
    var track = trackOf(slot), scene = sceneOfSlot(slot), shape = {looping: 1, loop_start: 0, start_marker: 0};
    METRE.forEach(function (property) {
        shape[property] = sceneSetting(scene, "time_" + property) || numberOf(song(), property);
    });
    shape.loop_end = shape.end_marker = 4 * shape.signature_numerator / shape.signature_denominator;
    var source = partOn(track, shape);
    source.scene = scene;
    source.label = slotLabel(slot);
    return source;
}

// 0 if the scene has none of its own.
function sceneSetting(scene, property) {
    var found = tempoOf(scene).filter(function (setting) { return setting[0] === property; });
    return found.length ? found[0][1] : 0;
}

// Gives the settings, once the band has been heard. `scene` is 0 in the Arrangement. `own` is as for `panelSettings`.
function fitNewParts(sources, band, scene, own) {
    var first = sources[0], tempo = scene && sceneSetting(scene, "tempo");
    if (!first.id && band.clips.every(function (clip) { return clip.percussion; })) {
        first.end *= PHRASE_BARS;
    }
    // The feel is guessed from the tempo, and the scene may not have been launched yet.
    sources.concat(band.clips).forEach(function (clip) { clip.tempo = tempo || clip.tempo; });
    // Where counts the bars of the new part, which is as long as the band.
    return panelSettings(sources.concat(band.clips.map(function (clip) {
        return {start: first.start, end: first.start + clip.end, numerator: clip.numerator, denominator: clip.denominator};
    })), own);
}

// A clip with envelopes and no notes is there for its envelopes.
function isPlaceholder(clip) {
    return !numberOf(clip, "has_envelopes") && !notesOf(clip).length;
}

// The daemon's remarks name options of the command line.
function inPanelWords(remarks) {
    return remarks.replace(/--feel\b/g, "The Feel menu").replace(/ --chords [^.]*\./g, "");
}
