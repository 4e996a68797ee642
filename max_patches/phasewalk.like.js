// More Like This: the request that made a take, with that take as its partner.

var NOTHING_TO_LIKE = "Click a take in the piano roll, or select one, then press More Like This.";

function morelikethis(inWindow) {
    pressToStart("More Like This", inWindow, function () {
        if (isOnEvolution()) {
            throw new Refusal("Evolve removes its own takes. Keep this one, stop Evolve, and press More Like This.");
        }
        (isOnScenes() ? varyLikeScene : varyLikeTake)();
    });
}

// Until one of the new takes is chosen, another press means the same take.
function likedBefore(job, chosen) {
    var made = job && !chosen && madeJobs[job.key];
    return made && exists(made.liked) ? made.liked : 0;
}

function varyLikeTake() {
    var take = takeOf(likedBefore(focus.job, focus.clip)) || takeInFocus();
    if (!take) {
        throw new Refusal(NOTHING_TO_LIKE);
    }
    var clip = findSource(take), source = clip ? readEvenIfEmpty(clip) : null;
    var made = madeJobs[take.job.key], wasNew = made ? made.isNew : take.method === "add" || !source;
    // The user may have dragged a new part into its place.
    if (wasNew && !(source && isNewPart(source))) {
        var slot = findSourceSlot(take.job);
        source = slot ? readEmptySlot(slot) : null;
    }
    if (!source) {
        throw noSource(take.job.label, "clip", "Vary");
    }
    varyClip(source, null, take);
}

function varyLikeScene() {
    var job = focus.sceneJob, take = sceneTakeOf(likedBefore(job, focus.scene) || focus.scene);
    if (job.kind === "song") {
        throw new Refusal("More Like This does not work on a song. Press Arrange for another.");
    }
    if (!take) {
        throw new Refusal(NOTHING_TO_LIKE);
    }
    var scene = findSourceScene(take.job, take.label);
    if (!scene) {
        throw noSource(take.label, "scene", "Vary Scene");
    }
    varyScene(scene, false, null, take);
}

function noSource(label, noun, button) {
    return new Refusal(
        "That take's source, " + label + ", is gone or renamed, or another " + noun + " has its name. " +
        button + " varies the take itself."
    );
}

// The take's version of each source, as it is now. A part that it lacks is an empty clip.
function readLiked(take, sources) {
    var clips = take.scene ? clipsOfScene(take.scene).filter(Boolean) : [take.clip], tracks = clips.map(trackOf);
    var parts = sources.map(function (source) {
        var clip = clips[tracks.indexOf(source.track)];
        var part = clip ? readEvenIfEmpty(clip) : partOn(source.track, source.shape);
        part.name = source.name;
        part.semitones = source.semitones;
        part.use = FIRST_PARTNER;
        return part;
    });
    if (!parts.some(playsANote)) {
        throw new Refusal("That take has no notes. Choose another.");
    }
    builtOn[idOf(take)] = true;
    return parts;
}

// The panel steers, but the take decides the length, and its own request the role.
function likeSettings(take, sources, parts) {
    var made = madeJobs[take.job.key], longest = longestOf(parts), length = longest.end - longest.start;
    var source = longestOf(sources), bars = Math.max(Math.round(length * longest.denominator / longest.numerator / 4), 1);
    var isAsLong = !isNewPart(source) && ticksOf(source.end - source.start) === ticksOf(length);
    var own = {like: "yes", bars: isAsLong ? 0 : bars};
    if (made && made.role) {
        own.role = made.role;
    }
    return own;
}

function likeText(liked) {
    return liked ? " like " + liked.seed + "-" + liked.number : "";
}
