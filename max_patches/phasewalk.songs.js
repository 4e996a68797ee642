// Arrange: what it asks for, and the song that comes back, cut into sections.

function songSettings() {
    var settings = {song: "yes", method: "auto", takes: 1, bars: 0, measures: "all", pads: "all"};
    // With Auto, a form that was applied in the monitor holds.
    if (panel.form !== "auto") {
        settings.form = panel.form;
    }
    return settings;
}

// A plan for each section, as for `writeScenes`, with its `start` and `length` in beats.
function sectionPlans(row, take) {
    var parts = row.varied.map(function (source, k) { return partOf(take, k, [source]); });
    return take.recipe.sections.map(function (section, n) {
        return {
            label: section.name, clipName: section.name, take: take, number: n + 1,
            start: section.start, length: section.length, isFull: LOOP_SECTIONS.indexOf(section.name) >= 0,
            parts: parts.map(function (part, k) { return excerpt(part, row.varied[k], section); })
        };
    });
}

// A part's notes in one section of a song, moved to the start of the clip.
function excerpt(part, source, section) {
    var notes = movedBy(part.notes.filter(function (note) {
        var beat = note.start_time - source.start - section.start + 0.5 / BEAT;
        return beat >= 0 && beat < section.length;
    }), -section.start);
    // A one-shot's notes are where its source has them, so its envelopes stay as they are.
    var isOneShot = source.once && onsetsOf(notes.concat(source.notes)) === onsetsOf(source.notes);
    return {
        notes: notes, end: source.start + section.length,
        period: isOneShot ? 0 : part.period, skipped: isOneShot ? 0 : part.skipped
    };
}

// Equal for parts that one clip can play. Copying that clip takes fewer writes than making another.
function partKey(source, part) {
    return JSON.stringify([source.id, part.end, part.period, part.skipped, part.notes.map(rowOf)]);
}

// For the status line: the sections into which `count` clips were copied without being varied.
function copiedText(count, plans, take) {
    var labels = plans.filter(function (plan) { return plan.isFull; }).map(function (plan) { return plan.label; });
    var names = labels.filter(function (label, n) { return labels.indexOf(label) === n; });
    var where = " came along in " + names.join(" and ") + (take.recipe.skipped ? ", from the start." : ".");
    return !count ? "" : counted(count, "other clip") + (names.length ? where : " stayed out, as no section is the whole loop.");
}
