// Where takes go. An empty slot among the song's scenes is part of the song, so never there.

var TAKE_NAME = / ~ [a-z]+ \d+-\d+$/;
// Looking into a scene costs a call for each track, so only this many are tried.
var SCENES_SEARCHED = 16;

function checkWritable(track) {
    if (numberOf(track, "is_frozen")) {
        throw new Refusal("The track is frozen. Unfreeze it to get takes.");
    }
    if (numberOf(track, "is_foldable") || !numberOf(track, "has_midi_input")) {
        throw new Refusal("That track cannot hold MIDI clips. Use a MIDI track.");
    }
    return track;
}

function holdsOwnClip(slot) {
    return numberOf(slot, "has_clip") && !TAKE_NAME.test(nameOf(clipIn(slot)));
}

// Empty, or holding only takes. An empty scene with a name is there to stop the music.
function isSpare(index) {
    var scene = byPath("live_set scenes " + index);
    if (!/^\s*\d*\s*$/.test(nameOf(scene))) {
        return false;
    }
    return numberOf(scene, "is_empty") ||
        !childIds(scene, "clip_slots").some(function (id) { return holdsOwnClip(byId(id)); });
}

// The first of the spare scenes at the end of the Set.
function firstSpareScene() {
    var scene = byPath("live_set").getcount("scenes"), searched = 0;
    while (scene > 0 && searched < SCENES_SEARCHED && isSpare(scene - 1)) {
        scene -= 1;
        searched += numberOf(byPath("live_set scenes " + scene), "is_empty") ? 0 : 1;
    }
    return scene;
}

// A Follow Action runs through a block of clips, so a take must not join one of the user's.
function joinsOwnClips(track, scene, direction) {
    for (var n = scene + direction; n >= 0; n += direction) {
        var slot = slotOf(track, n);
        if (!exists(slot) || !numberOf(slot, "has_clip")) {
            return false;
        }
        if (holdsOwnClip(slot)) {
            return true;
        }
    }
    return false;
}

// Duplicating overwrites, so this is called in the same step as the write.
function freeScene(track, from) {
    var song = byPath("live_set");
    for (var scene = from; ; scene++) {
        if (scene === song.getcount("scenes")) {
            song.call("create_scene", -1);
        }
        if (scene >= song.getcount("scenes")) {
            throw new Refusal("Live has no room for another scene. Discard or delete some takes.");
        }
        var free = !numberOf(slotOf(track, scene), "has_clip") && isSpare(scene);
        if (free && !joinsOwnClips(track, scene, -1) && !joinsOwnClips(track, scene, 1)) {
            return scene;
        }
    }
}

function newSessionClip(track, scene, original) {
    var slot = slotOf(track, scene);
    if (original && isInSession(original)) {
        // A duplicate keeps the envelopes, the settings and the expression of unchanged notes.
        slotHolding(original).call("duplicate_clip_to", "id " + idOf(slot));
    } else {
        slot.call("create_clip", 4);
    }
    // create_clip does not always return the clip.
    return made(clipIn(slot));
}

// A take lane is silent until it is auditioned, so the song plays as before.
function newLaneClip(track, original, name, length) {
    var before = childIds(track, "take_lanes");
    track.call("create_take_lane");
    var added = childIds(track, "take_lanes").filter(function (id) { return before.indexOf(id) < 0; });
    var lane = made(byId(added[0] || 0));
    rename(lane, name);
    lane.call("create_midi_clip", numberOf(original, "start_time"), length);
    return made(byId(childIds(lane, "arrangement_clips")[0] || 0));
}

function made(object) {
    if (!exists(object)) {
        throw new Refusal("Live would not make a clip for the take. Stop recording, and try again.");
    }
    return object;
}
