// Scenes that are takes, and Previous, Next, Keep and Discard on them. They are named as clips are:
//     Verse ~ scene 4821-2: octaves, fill #kqzv       B ~ song 4821-4 #mwpd

// By scene, for those that this device wrote: {finished, above}, with the scenes that lay above it.
var madeScenes = {};

// Null for any other scene.
function sceneTakeOf(scene) {
    var parts = scene && TAKE_NAME.exec(nameOf(scene)), kind = parts && / ~ (scene|song) \d+-/.exec(parts[1]);
    return kind ? {
        scene: scene, stem: parts[1], label: parts[2], checksum: parts[5], kept: Boolean(parts[6]),
        job: sceneJobOf(kind[1], Number(parts[3]), Number(parts[4] || 1))
    } : null;
}

function sceneJobOf(kind, seed, run) {
    return {kind: kind, seed: seed, run: run, key: [kind, seed, run].join()};
}

// They lie below the song, so the search ends once it has passed that many other scenes in use.
function sceneTakes() {
    var scenes = sceneIds(), takes = [];
    for (var n = scenes.length - 1, others = 0; n >= 0 && others < 4 * SCENES_SEARCHED; n--) {
        var take = sceneTakeOf(scenes[n]);
        takes = take ? [take].concat(takes) : takes;
        others = take ? 0 : others + (numberOf(scenes[n], "is_empty") ? 0 : 1);
    }
    return takes;
}

function clipsOfScene(scene) {
    return childIds(scene, "clip_slots").map(clipIn);
}

// Of the scene's settings, and of each clip's name and all that `checksumOf` sees.
function checksumSteps(scene, stem, then) {
    var sums = [stem + numberOf(scene, "color") + JSON.stringify(tempoOf(scene))];
    return batches(clipsOfScene(scene).filter(Boolean), function (some) {
        some.forEach(function (clip) {
            var notes = numberOf(clip, "is_midi_clip") ? notesOf(clip) : [];
            sums.push(checksumOf(clip, nameOf(clip), notes));
        });
    }, 2).concat(function () { then(lettersOf(sums.sort().join())); });
}

function turnToScenes(job, track) {
    followUser();
    if (focus.turns === turnsWhenBegun || !(takeOf(focus.clip) || sceneTakeOf(focus.scene))) {
        setFocus(track, 0, null);
        focus.sceneJob = job;
        focus.scene = 0;
    }
}

// The user has selected or launched this scene, or a clip in it.
function turnToScene(scene) {
    var take = sceneTakeOf(scene), job = focus.sceneJob;
    focus.scene = scene;
    focus.sceneJob = take ? take.job : job && scene && sourceSceneOf(job) === scene ? job : null;
}

function sourceSceneOf(job) {
    var made = madeJobs[job.key];
    return made && exists(made.source) ? made.source : 0;
}

function scenesInFocus() {
    var job = focus.sceneJob, own = sceneTakeOf(focus.scene);
    var takes = sceneTakes().filter(function (take) { return take.job.key === job.key; });
    if (!takes.length && !own) {
        throw new Refusal(NO_TAKE);
    }
    return takes.length ? takes : [own];
}

function auditionScene(direction) {
    var source = focus.sceneJob.kind === "song" ? 0 : sourceSceneOf(focus.sceneJob);
    var scenes = (source ? [source] : []).concat(scenesInFocus().map(function (take) { return take.scene; }));
    var scene = stepped(scenes, scenes.indexOf(focus.scene), direction, Boolean(source));
    fireScene(scene);
    focus.turns += 1;
    focus.scene = scene;
    Object.keys(heard).forEach(function (track) { heard[track] = heardOn(Number(track)); });
    tell("Playing " + (scene === source ? "the source: " : "") + (nameOf(scene) || "its scene"));
}

// A song is kept whole.
function keepScene() {
    var isSong = focus.sceneJob.kind === "song", takes = scenesInFocus().filter(function (take) {
        return isSong || take.scene === focus.scene;
    });
    if (!takes.length) {
        throw new Refusal(NOTHING_TO_KEEP);
    }
    if (work && takes.some(function (take) { return madeScenes[take.scene] && !take.checksum && !take.kept; })) {
        throw new Refusal(STILL_WRITING);
    }
    takes.forEach(function (take) { markKept(take.scene, take.stem); });
    tell(isSong ? "Kept the song." : "Kept " + takes[0].stem + ". Discard removes the others.");
}

function discardScene(scene, agreed, outcome) {
    var take = exists(scene) && sceneTakeOf(scene);
    if (!take || take.kept) {
        return;
    }
    if (!take.checksum && !madeScenes[scene]) {
        outcome.unknown += 1;
        return;
    }
    var before = clipsOfScene(scene).filter(Boolean);
    stepsNext(checksumSteps(scene, take.stem, function (checksum) {
        var clips = exists(scene) ? clipsOfScene(scene).filter(Boolean) : [];
        var now = exists(scene) && sceneTakeOf(scene);
        if (!now || now.kept) {
            return;
        }
        var edited = clips.join() !== before.join() ||
            (take.checksum ? take.checksum !== checksum : !clips.every(function (clip) { return madeTakes[clip]; }));
        var hidesEdits = !take.checksum || clips.some(function (clip) { return mayHideEdits({clip: clip}); });
        if (edited || clips.some(isRecording) || isMovedUp(scene)) {
            outcome.edited += 1;
        } else if (hidesEdits && agreed.indexOf(scene) < 0) {
            outcome.doubtful.push(scene);
        } else {
            deleteScene(scene);
            outcome.removed += exists(scene) ? 0 : 1;
        }
    }));
}

// Whether the user has moved it among their own scenes. In a reopened Set, any below it count.
function isMovedUp(scene) {
    var scenes = sceneIds(), index = scenes.indexOf(scene), made = madeScenes[scene];
    return scenes.slice(index + 1, index + 1 + SCENES_SEARCHED).some(function (other, n) {
        return (!made || made.above.indexOf(other) >= 0) && !sceneTakeOf(other) && isInSong(index + 1 + n);
    });
}
