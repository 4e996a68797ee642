// Where takes go in Session. An empty slot among the song's scenes is part of the song, so never there.

// Looking into a scene costs a call for each track, so only this many are tried.
var SCENES_SEARCHED = 16;

function checkUnfrozen(track) {
    if (numberOf(track, "is_frozen")) {
        throw new Refusal(nameOf(track) + " is frozen. Unfreeze it first.");
    }
}

function holdsMidi(track) {
    return !numberOf(track, "is_foldable") && Boolean(numberOf(track, "has_midi_input"));
}

function checkWritable(track) {
    checkUnfrozen(track);
    if (!holdsMidi(track)) {
        throw new Refusal("That track cannot hold MIDI clips. Use a MIDI track.");
    }
    return track;
}

function sceneIds() {
    return childIds(song(), "scenes");
}

function createScene(index) {
    return changeList(song(), "scenes", function () { invoke(song(), "create_scene", index); });
}

// Live would select the next scene, which may open a take. So `source` is selected, or a scene above.
function deleteScene(scene, source) {
    if (scene === selectedScene()) {
        var scenes = sceneIds(), index = scenes.indexOf(scene) - 1;
        while (index >= 0 && holdsOnlyTakes(scenes[index])) {
            index -= 1;
        }
        selectScene(source || scenes[index]);
    }
    deleteWithClips(scene, "scenes", "delete_scene");
}

// 0 if Live allows no more. Evolve takes away those that were added while it ran, and Tidy the rest.
function addScene(index) {
    // Live may select the new scene.
    var reselect = savedSelection(), scene = createScene(index);
    reselect();
    followScenes();
    if (scene) {
        (evolution ? evolution.scenes : addedScenes).push(scene);
    }
    return scene;
}

// Deletes those that are unused, unless one parts the song from takes. Gives the rest.
function withoutEmptyScenes(scenes) {
    return scenes.filter(exists).reverse().filter(function (scene) {
        var all = sceneIds(), index = all.indexOf(scene);
        var stays = hasNameOrClips(scene) || (index > 0 && hasNameOrClips(all[index - 1]) &&
            !sceneTakeOf(all[index - 1]) && all.slice(index).some(hasNameOrClips));
        if (!stays) {
            deleteScene(scene);
        }
        return stays;
    }).reverse();
}

function holdsOwnClip(slot) {
    var clip = clipIn(slot);
    return clip !== 0 && !isUnkeptTake(clip);
}

// Whether it has a name, or a slot for which `counts` is true. An empty scene with a name is there
// to stop the music.
function isInUse(scene, counts) {
    return !/^\s*\d*\s*$/.test(nameOf(scene)) ||
        (!numberOf(scene, "is_empty") && childIds(scene, "clip_slots").some(counts));
}

function hasNameOrClips(scene) {
    return isInUse(scene, function () { return true; });
}

// Empty, or holding only takes that have not been kept.
function isSpare(scene) {
    return !isInUse(scene, holdsOwnClip);
}

function isInSong(index) {
    return isInUse(sceneIds()[index], function (slot) {
        var clip = clipIn(slot);
        return clip !== 0 && !TAKE_NAME.test(nameOf(clip));
    });
}

// The place after the last of the user's own scenes.
function endOfSong() {
    var scenes = sceneIds(), index = scenes.length;
    while (index > 0 && (sceneTakeOf(scenes[index - 1]) || !isInSong(index - 1))) {
        index -= 1;
    }
    return index;
}

// The first goes below all that is in use, with one scene free, so that no Follow Action runs on into it.
function placeAfter(previous) {
    var scenes = sceneIds(), index = scenes.length;
    if (scenes.indexOf(previous) >= 0) {
        return scenes.indexOf(previous) + 1;
    }
    while (index > 0 && !hasNameOrClips(scenes[index - 1])) {
        index -= 1;
    }
    return index + 1;
}

// 0 if Live allows no more.
function newSceneAfter(previous) {
    var index = placeAfter(previous);
    return index <= sceneIds().length || addScene(-1) ? addScene(index) : 0;
}

// For when Live allows no more. A job of `count` scenes starts between earlier takes only if it must.
function emptySceneAfter(previous, count) {
    function emptyFrom(index) {
        return sceneIds().slice(index).filter(function (scene) {
            return !hasNameOrClips(scene) && !tempoOf(scene).length;
        });
    }
    var scenes = emptyFrom(placeAfter(previous));
    scenes = previous || scenes.length >= count ? scenes : emptyFrom(endOfSong() + 1);
    if (!scenes.length) {
        throw new Refusal("Live allows no more scenes, and none below yours is empty. Delete some that you do not need.");
    }
    return scenes[0];
}

// The first of the spare scenes at the end of the Set.
function firstSpareScene() {
    var scenes = sceneIds(), index = scenes.length, searched = 0;
    while (index > 0 && searched < SCENES_SEARCHED && isSpare(scenes[index - 1])) {
        index -= 1;
        searched += numberOf(scenes[index], "is_empty") ? 0 : 1;
    }
    return index;
}

// A Follow Action runs through a block of clips, so a take must not join one of the user's.
function joinsOwnClips(slots, index, direction) {
    for (var n = index + direction; slots[n] && clipIn(slots[n]); n += direction) {
        if (holdsOwnClip(slots[n])) {
            return true;
        }
    }
    return false;
}

// Duplicating overwrites, so this is called in the same step as the write.
// It is -1 if Live allows no more scenes.
function freeScene(track, from) {
    var scenes = sceneIds(), slots = childIds(track, "clip_slots");
    for (var index = from; ; index++) {
        if (index >= scenes.length) {
            addScene(-1);
            scenes = sceneIds();
            slots = childIds(track, "clip_slots");
        }
        if (index >= scenes.length) {
            return -1;
        }
        var free = !clipIn(slots[index]) && isSpare(scenes[index]);
        if (free && !joinsOwnClips(slots, index, -1) && !joinsOwnClips(slots, index, 1)) {
            return index;
        }
    }
}

// Discarding makes room only if there are earlier takes below the song.
function noRoomForScenes(job) {
    var below = firstSpareScene();
    var discardable = takesOn(job.track).some(function (take) {
        return take.job.key !== job.key && !take.kept && sceneOf(take.clip) >= below;
    });
    return new Refusal("Live allows no more scenes. " + (discardable ?
        "Select an earlier take on this track, and press Discard." :
        "Takes go below your clips, so delete some scenes that you do not need."));
}
