// Where takes go in the Arrangement. A take lane is silent until it is auditioned, so the song plays
// as before. A device can delete neither a lane nor its clips, so it reuses a few of its own.

var LANE_NAME = "Phasewalk", MOST_LANES = 8;
var DISCARDED_NAME = "Discarded take";

function hasLanes(track) {
    return offers(track, "create_take_lane");
}

function lanesOf(track) {
    return hasLanes(track) ? childIds(track, "take_lanes") : [];
}

function ownLanes(track) {
    return lanesOf(track).filter(function (lane) { return nameOf(lane) === LANE_NAME; });
}

// A new clip cuts whatever it covers, which only a discarded take may be.
function freeLanes(track, start, length) {
    return ownLanes(track).filter(function (lane) {
        return childIds(lane, "arrangement_clips").every(function (clip) {
            return ticksOf(numberOf(clip, "end_time")) <= ticksOf(start) ||
                ticksOf(numberOf(clip, "start_time")) >= ticksOf(start + length) ||
                (nameOf(clip) === DISCARDED_NAME && !notesOf(clip).length);
        });
    });
}

// How many more takes can lie there.
function roomInLanes(track, start, length) {
    return freeLanes(track, start, length).length + Math.max(MOST_LANES - ownLanes(track).length, 0);
}

function newLaneClip(track, start, length) {
    var lane = freeLanes(track, start, length)[0];
    if (!lane) {
        lane = made(changeList(track, "take_lanes", function () { invoke(track, "create_take_lane"); }));
        rename(lane, LANE_NAME);
    }
    return made(changeList(lane, "arrangement_clips", function () {
        invoke(lane, "create_midi_clip", start, length);
    }));
}

function emptyLaneClip(clip) {
    invoke(clip, "remove_notes_extended", 0, 128, -FURTHEST_BEAT, 2 * FURTHEST_BEAT);
    rename(clip, DISCARDED_NAME);
}
