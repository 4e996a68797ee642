// Finding what a take was made from. In a reopened Set, only its name tells.

function onlyOne(ids) {
    return ids.length === 1 ? ids[0] : 0;
}

// In Session or in the Arrangement. It is 0 for an empty slot, and if several clips could be it.
function findSource(take) {
    var job = take.job, made = madeJobs[job.key];
    if (made && (made.source || made.scene)) {
        return exists(made.source) && trackOf(made.source) === job.track ? made.source : 0;
    }
    if (isInSession(take.clip)) {
        return sourceOf(job);
    }
    var start = numberOf(take.clip, "start_time");
    return onlyOne(clipsBetween(job.track, start, start + 1 / BEAT).filter(isSourceOf.bind(null, job)));
}

// The slot that a new part was written for, even if it has a clip by now.
function findSourceSlot(job) {
    var made = madeJobs[job.key];
    var scene = made ? made.home : onlyOne(ownScenes().filter(function (each) {
        return plainText(partLabel(job.track, each)) === job.label;
    }));
    return exists(scene) ? slotOf(job.track, sceneIds().indexOf(scene)) : 0;
}

function findSourceScene(job, label) {
    if (madeJobs[job.key] || job.kind === "song") {
        return sourceSceneOf(job);
    }
    return onlyOne(ownScenes().filter(function (scene) { return sceneLabel(scene) === label; }));
}

function ownScenes() {
    return sceneIds().filter(function (scene) { return !sceneTakeOf(scene); });
}
