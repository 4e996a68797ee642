// Scenes that are takes, and Previous, Next, Keep and Discard on them. They are named as clips are:
//     Verse ~ scene 4821-2: Bass: octaves #kqzv       drop ~ song 4821-4 #mwpd

// By scene, for those that this device wrote: {finished, parts, before}.
// `parts` are its clips' {track, checksum}. `before` is null, or how an empty scene was before it was used.
var madeScenes = {};

// Null for any other scene.
function sceneTakeOf(scene) {
    var parts = scene && TAKE_NAME.exec(nameOf(scene));
    var take = parts && takeNamed(parts);
    if (!take || (take.method !== "scene" && take.method !== "song")) {
        return null;
    }
    take.scene = scene;
    take.job = sceneJobOf(take.method, take.seed, take.run);
    return take;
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

function settingsOf(scene, stem) {
    return stem + numberOf(scene, "color") + JSON.stringify(tempoOf(scene));
}

// From a scene's settings and the checksums of its clips.
function sceneChecksum(settings, checksums) {
    return lettersOf(checksums.concat(settings).sort().join());
}

// Deleting a track is no edit to a scene, so the clips that went with it count as they were written.
function checksumSteps(scene, stem, then) {
    var checksums = (madeScenes[scene] ? madeScenes[scene].parts : []).filter(function (part) {
        return !exists(part.track);
    }).map(function (part) { return part.checksum; });
    return batches(clipsOfScene(scene).filter(Boolean), function (some) {
        some.forEach(function (clip) { checksums.push(checksumOf(clip, nameOf(clip))); });
    }, 2).concat(function () { then(sceneChecksum(settingsOf(scene, stem), checksums)); });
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
    if (focus.sceneJob.isLaid) {
        throw new Refusal("That song is in the Arrangement. Play it from there.");
    }
    var source = focus.sceneJob.kind === "song" ? 0 : sourceSceneOf(focus.sceneJob);
    var scenes = (source ? [source] : []).concat(scenesInFocus().map(function (take) { return take.scene; }));
    playScene(focus.sceneJob, stepped(scenes, scenes.indexOf(focus.scene), direction, Boolean(source)));
}

function playScene(job, scene) {
    fireScene(scene);
    focus.turns += 1;
    focus.sceneJob = job;
    focus.scene = scene;
    Object.keys(heard).forEach(function (track) { heard[track] = heardOn(Number(track)); });
    tell("Playing " + (scene === sourceSceneOf(job) ? "the source: " : "") + (nameOf(scene) || "its scene"));
    showChosen();
}

// A song is kept whole.
function keepScene() {
    if (focus.sceneJob.isLaid) {
        keepLaidSong();
        return;
    }
    var isSong = focus.sceneJob.kind === "song", takes = scenesInFocus().filter(function (take) {
        return isSong || take.scene === focus.scene;
    });
    if (!takes.length) {
        throw new Refusal(NOTHING_TO_KEEP);
    }
    var made = madeJobs[focus.sceneJob.key];
    if (work && ((made && made.work === work) || takes.some(function (take) {
        return madeScenes[take.scene] && !take.checksum && !take.kept;
    }))) {
        throw new Refusal(STILL_WRITING);
    }
    takes.forEach(function (take) { markKept(take.scene, take.stem); });
    tell(isSong ? "Kept the song." : "Kept " + takes[0].stem + ". Discard removes the others.");
}

function discardScene(scene, agreed, outcome) {
    var take = exists(scene) && sceneTakeOf(scene);
    if (take && !take.kept) {
        whenSceneMayGo(take, agreed, outcome, function () { removeScene(take, outcome); });
    }
}

// As `whenTakeMayGo`, in steps.
function whenSceneMayGo(take, agreed, outcome, action) {
    var scene = take.scene;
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
        followScenes();
        var made = madeScenes[scene], isUnfinished = made && !made.finished;
        var edited = clips.join() !== before.join() || now.stem !== take.stem || (isUnfinished ?
            !clips.every(function (clip) { return madeTakes[clip]; }) : take.checksum !== checksum);
        var isMoved = moved[scene] || moved[take.job.key] || clips.some(hasLeftItsSlot);
        var hidesEdits = isUnfinished || clips.some(function (clip) { return mayHideEdits({clip: clip}); });
        if (edited || isMoved || clips.some(isRecording)) {
            outcome.edited += 1;
        } else if (hidesEdits && agreed.indexOf(scene) < 0) {
            outcome.doubtful.push(scene);
        } else {
            action();
        }
    }));
}

// Whether that worked.
function removeScene(take, outcome) {
    var scene = take.scene, isBorrowed = madeScenes[scene] && madeScenes[scene].before;
    if (isBorrowed) {
        emptyScene(scene, clipsOfScene(scene).filter(Boolean));
    } else {
        deleteScene(scene, sourceSceneOf(take.job));
    }
    return (isBorrowed || !exists(scene)) && countGone(scene, outcome, "removed");
}

// The scene is the user's, who may have mapped its buttons, so it is put back as it was.
function emptyScene(scene, clips) {
    var before = madeScenes[scene].before;
    clips.map(trackOf).forEach(checkUnfrozen);
    clips.forEach(deleteClip);
    before.stopButtons.forEach(function (button) { setStopButton(button.slot, button.value); });
    tempoOf(scene).forEach(function (setting) {
        if (/_enabled$/.test(setting[0])) {
            assign(scene, setting[0], 0);
        }
    });
    rename(scene, before.name);
    delete madeScenes[scene];
}
