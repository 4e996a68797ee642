// Clips on a track's main lane in the Arrangement. A new clip cuts whatever it covers, and may crash
// Live if it is a copy of an Arrangement clip. So its place is checked in the same step as the write.

// A group track has no such list, and prints an error.
function arrangementClips(track) {
    return numberOf(track, "is_foldable") ? [] : childIds(track, "arrangement_clips");
}

function isOnMainLane(clip) {
    return /^live_set tracks \d+ arrangement_clips \d+$/.test(pathOf(clip));
}

// The Arrangement's clips lie in order, so few of them need be asked where they are.
function clipsBetween(track, start, end) {
    var clips = arrangementClips(track), low = 0, high = clips.length, found = [];
    while (low < high) {
        var middle = (low + high) >> 1;
        if (numberOf(clips[middle], "end_time") > start) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    for (; low < clips.length && numberOf(clips[low], "start_time") < end; low++) {
        found.push(clips[low]);
    }
    return found;
}

// Take lanes count too.
function endOfTrack(track) {
    var lanes = lanesOf(track).map(function (lane) { return childIds(lane, "arrangement_clips"); });
    return lanes.concat([arrangementClips(track)]).reduce(function (end, clips) {
        return Math.max(end, numberOf(clips.pop(), "end_time"));
    }, 0);
}

function spanOfClip(clip) {
    return numberOf(clip, "end_time") - numberOf(clip, "start_time");
}

function checkNotRecording() {
    if (numberOf(song(), "record_mode") && isPlaying()) {
        throw new Refusal("Live is recording into the Arrangement. Stop the recording first.");
    }
}

function addToMainLane(track, start, length, act) {
    // Rounding can leave the clip before a sliver too long.
    var sliver = 1e-6;
    checkUnfrozen(track);
    checkNotRecording();
    if (clipsBetween(track, start + sliver, start + length - sliver).length) {
        throw new Refusal("A clip on " + nameOf(track) + " is in the song's way. Press Discard, then Arrange.");
    }
    return made(changeList(track, "arrangement_clips", act));
}

// From Live 12.1.10.
function makesArrangementClips(track) {
    return offers(track, "create_midi_clip");
}

function emptyClipAt(track, start, length) {
    return addToMainLane(track, start, length, function () { invoke(track, "create_midi_clip", start, length); });
}

// `length` is the most that a clip from Session may cover.
function copyAt(original, start, length) {
    var track = trackOf(original);
    return addToMainLane(track, start, isInSession(original) ? length : spanOfClip(original), function () {
        invoke(track, "duplicate_clip_to_arrangement", "id " + original, start);
    });
}
