// Vary Scene and Arrange: reading a whole scene, and writing new ones below the song.

function selectedScene() {
    return childId(songView(), "selected_scene");
}

function sceneLabel(scene) {
    return sourceLabel(nameOf(scene) || "Scene " + (sceneIds().indexOf(scene) + 1));
}

// `hooks` and `liked` are as for `varyClip`.
function varyScene(scene, isSong, hooks, liked) {
    var label = sceneLabel(scene), isLaid = isSong && panel.laysSongs;
    // `copied` are the clips that come along as they are, of which `empty` could be given a part.
    // `open` are the tracks with no stop button.
    var row = {
        id: scene, label: label, varied: [], copied: [], empty: [], open: [], band: newBand(), hooks: hooks,
        liked: liked
    };
    builtOn[scene] = true;
    var tracks = childIds(song(), "tracks"), slots = childIds(scene, "clip_slots");
    begin((isSong ? "Arranging " : "Varying ") + label + "...");
    runSteps(batches(tracks, function (some) {
        some.forEach(function (track) { readSlot(row, track, slots[tracks.indexOf(track)]); });
    }, TRACKS_AT_ONCE).concat(function () {
        var isNew = !row.varied.length && !isSong && !hooks;
        if (isNew) {
            row.varied = row.empty.splice(0);
            row.copied = row.copied.filter(function (clip) { return !clip.isEmpty; });
        }
        if (!row.varied.length) {
            throw new Refusal(label + " has no MIDI clip that sounds. Select a scene that has.");
        }
        hearCopied(row);
        row.varied.forEach(function (source) { builtOn[source.id] = true; });
        var isAlone = isSong || isNew || PARTNER_USES[panel.method] === "manner";
        var partners = liked ? readLiked(liked, row.varied) : isAlone ? [] : partnersFor(row.varied[0]);
        var own = liked ? likeSettings(liked, row.varied, partners) : isSong ? songSettings() : hooks && hooks.settings;
        var settings = isNew ? fitNewParts(row.varied, row.band, scene, own) : panelSettings(row.varied, own);
        settings.role = "auto";
        function write(result, round) {
            var plans = isSong ? sectionPlans(row, result.takes[0]) : takePlans(row, partners, result);
            writeScenes(row, plans, result, job, round);
        }
        var job = ask(requestFor(row.varied, partners, row.band.clips, settings, 1, label), function (reply) {
            var result = resultFrom(reply, row.varied);
            lastSeed = result.seed;
            if (isLaid) {
                laySong(row, result, job);
            } else if (hooks) {
                write(result, null);
            } else {
                writeRound(isSong ? "song of " + scene : "scenes", result, row.varied, write);
            }
        });
    }));
}

function readSlot(row, track, slot) {
    var clip = clipIn(slot);
    if (!clip) {
        if (!numberOf(track, "is_foldable") && !numberOf(slot, "has_stop_button")) {
            row.open.push(track);
        }
        return;
    }
    if (numberOf(track, "is_frozen")) {
        throw new Refusal(nameOf(track) + " is frozen, so its clip cannot be copied. Unfreeze it.");
    }
    if (isRecording(clip)) {
        throw new Refusal(labelOf(clip) + " is recording. Stop the recording first.");
    }
    var sounds = isSounding(clip) && isAudible(track), semitones = sounds ? transpositionOf(track) : 0;
    // Evolve launches only loops, so a take that changed any other clip would not be heard.
    var isUsable = sounds && semitones !== null && !placeOf(clip).offset && (!row.hooks || numberOf(clip, "looping"));
    var read = isUsable ? readIfPossible(clip) : null;
    var fits = read && playsANote(read) && read.notes.every(function (note) {
        return note.pitch + semitones >= 0 && note.pitch + semitones < 128;
    });
    var isEmpty = isUsable && !read && isPlaceholder(clip);
    if (fits || isEmpty) {
        read = read || readEvenIfEmpty(clip);
        read.semitones = read.percussion ? 0 : semitones;
        (fits ? row.varied : row.empty).push(read);
    }
    if (!fits) {
        row.copied.push({id: clip, sounds: sounds, isEmpty: isEmpty});
    }
}

function hearCopied(row) {
    var place = placeOf(row.varied[0].id);
    row.copied.forEach(function (clip) {
        if (clip.sounds) {
            hear(row.band, trackOf(clip.id), [clip.id], place, 0);
        }
    });
}

// A plan is one new scene: its name and number, its take, and what each varied clip plays in it.
// Those clips are named `clipName`, if it has one, and else as their sources are.
function takePlans(row, partners, result) {
    return result.takes.map(function (take) {
        var parts = row.varied.map(function (source, k) { return partOf(take, k, [source].concat(partners)); });
        return {label: row.label, idea: take.recipe.idea, take: take, number: take.number, parts: parts, isFull: true};
    });
}

function writeScenes(row, plans, result, request, round) {
    var made = [], job = null, order = ++jobsWritten, tidied = newOutcome();
    var kind = result.takes[0].method === "song" ? "song" : "scene";
    var colour = colourFor(order, round), isAtLimit = false;
    // The counts are for `copyingText`. `written` has a song's clips by `partKey`.
    var filling = {request: request, duplicates: 0, fresh: 0, written: kind === "song" ? {} : null};
    // A song's scene is named in one write, when it is full. Until then this is {scene, name, stem}.
    var unnamed = null;
    function prepare() {
        row.varied.forEach(unchangedSource);
        var runs = sceneTakes().map(function (take) {
            return take.job.kind === kind && take.job.seed === result.seed ? take.job.run : 0;
        });
        job = formerJob(round) || sceneJobOf(kind, result.seed, 1 + Math.max.apply(null, runs.concat(0)));
        delete moved[job.key];
        madeJobs[job.key] = {
            source: row.id, order: order, request: request, evolution: row.hooks && evolution,
            work: kind === "song" ? work : null, round: round, liked: row.liked && row.liked.scene
        };
    }
    // Unless the user has named it meanwhile.
    function nameScene(ending) {
        if (exists(unnamed.scene) && nameOf(unnamed.scene) === unnamed.name) {
            rename(unnamed.scene, unnamed.stem + ending);
        }
        unnamed = null;
    }
    function writeScene(plan) {
        var previous = made[made.length - 1], added = isAtLimit ? 0 : newSceneAfter(previous || sceneToReplace(round));
        var scene = added || emptySceneAfter(previous, plans.length);
        var record = {finished: false, parts: [], before: added ? null : {name: nameOf(scene), stopButtons: []}};
        isAtLimit = !added;
        made.push(scene);
        madeScenes[scene] = record;
        delete moved[scene];
        delete builtOn[scene];
        awaitVerdict(scene, plan.take);
        var stem = stemFor(plan.label, kind, job, plan.number, plan.idea), name = nameOf(scene);
        unnamed = kind === "song" ? {scene: scene, name: name, stem: stem} : null;
        stem = unnamed ? stem : nameUnfinished(scene, stem);
        // A device cannot take a colour off again.
        if (added && !unnamed) {
            assign(scene, "color", colour);
        }
        tempoOf(row.id).forEach(function (setting) { assign(scene, setting[0], setting[1]); });
        var settings = settingsOf(scene, stem);
        stepsNext(fillingSteps(row, scene, plan, filling).concat(function () {
            var checksums = record.parts.map(function (part) { return part.checksum; });
            if (unnamed) {
                nameScene(" #" + sceneChecksum(settings, checksums));
            } else {
                addChecksum(scene, stem, sceneChecksum(settings, checksums));
            }
            record.finished = true;
            addToRound(round, job, scene, plan.take);
            if (row.hooks) {
                row.hooks.onTake(0, scene, takeLabel(plan.number, plan.idea));
            } else {
                turnToScenes(job, trackOf(row.varied[0].id));
            }
        }));
    }
    runSteps((row.hooks ? row.hooks.before() : []).concat(prepare, plans.map(function (plan) {
        return writeScene.bind(null, plan);
    }), tidyingSteps(round, tidied), function () {
        var first = sceneIds().indexOf(made[0]) + 1, last = sceneIds().indexOf(made[made.length - 1]) + 1;
        finish([
            (kind === "song" ? "A song from " : counted(made.length, "take") + " of ") + row.label + likeText(row.liked),
            "(" + counted(row.varied.length, "part") + (result.key ? " in " + result.key : "") + ")",
            "in " + (last > first ? "scenes " + first + "-" + last : "scene " + first) + ",",
            "seed " + result.seed + ".",
            remarksOn(result),
            tidyingText(tidied, "scene"),
            kind === "song" ? copiedText(row.copied.length, plans, result.takes[0]) : !row.copied.length ? "" :
                counted(row.copied.length, "other clip") + " came along" + (result.takes[0].recipe.skipped ? ", from the start." : "."),
            row.empty.length ? "To write a part for " + row.empty[0].label + ", select its empty clip and press Vary." : "",
            copyingText(filling, isNewPart(row.varied[0]))
        ].filter(Boolean).join(" "));
        if (row.hooks) {
            row.hooks.after(remarksOn(result));
        }
    }), function (reason) {
        var whole = made.filter(function (scene) { return madeScenes[scene].finished; }).length;
        if (unnamed) {
            nameScene("");
        }
        if (row.hooks && whole < made.length) {
            row.hooks.onUnfinished(made[whole]);
        }
        var share = "Finished only " + whole + " of " + counted(plans.length, "scene") + ". ";
        return (made.length ? share : "No scenes were written. ") + reason;
    });
}

function fillingSteps(row, scene, plan, filling) {
    var record = madeScenes[scene];
    function slotFor(track) {
        if (!exists(scene)) {
            throw new Refusal("A scene was deleted before it was finished. Try again.");
        }
        return childIds(scene, "clip_slots")[childIds(song(), "tracks").indexOf(track)];
    }
    // With no `part`, the clip is copied as it is.
    function write(source, part) {
        if (!exists(source.id)) {
            throw new Refusal("A clip was deleted meanwhile. Try again.");
        }
        var track = trackOf(source.id), slot = slotFor(track), shape = shapeOf(source.id);
        // Duplicating overwrites, and the user may have been quicker.
        if (clipIn(slot)) {
            throw new Refusal("You put a clip in a scene before it was finished. Try again.");
        }
        var key = part && filling.written && partKey(source, part), twin = key && untouched(filling.written[key]);
        var copy = twin ? {clip: duplicateIn(slot, twin)} : clipLike(source.id, slot, part ? part.end : shape.loop_end);
        var clip = copy.clip, name = (part && plan.clipName) || nameOf(source.id);
        madeTakes[clip] = {
            slot: slot, editable: false, finished: true, request: filling.request, number: plan.take.number,
            period: part && part.period, skipped: part && part.skipped
        };
        filling[copy.isDuplicate ? "duplicates" : "fresh"] += twin ? 0 : 1;
        function finishPart(checksum) {
            record.parts.push({track: track, checksum: checksum});
            if (key) {
                filling.written[key] = {clip: clip, checksum: checksum};
            }
        }
        if (nameOf(clip) !== name) {
            rename(clip, name);
        }
        if (twin || (copy.isDuplicate && !part)) {
            finishPart(checksumOf(clip, nameOf(clip)));
            return;
        }
        copySettings(source.id, clip, ["color"]);
        part = part || {notes: notesOf(source.id).map(copyOfNote), end: shape.loop_end};
        stepsNext(rewritingSteps(copy, {id: source.id, shape: shape}, part, shape, nameOf(clip), finishPart));
    }
    return [function () {
        (record.before ? childIds(song(), "tracks") : row.open).filter(exists).forEach(function (track) {
            var slot = slotFor(track), value = numberOf(slot, "has_stop_button");
            if (setStopButton(slot, row.open.indexOf(track) < 0 ? 1 : 0) && record.before) {
                record.before.stopButtons.push({slot: slot, value: value});
            }
        });
    }].concat((plan.isFull ? row.copied : []).map(function (source) {
        return write.bind(null, source, null);
    }), row.varied.map(function (source, n) {
        return function () {
            if (plan.parts[n].notes.length) {
                unchangedSource(source);
                write(source, plan.parts[n]);
            }
        };
    }));
}

// The clip of {clip, checksum}, or 0 if the user may have changed it since it was written.
function untouched(written) {
    var clip = written && exists(written.clip) ? written.clip : 0;
    return clip && !madeTakes[clip].editable && checksumOf(clip, nameOf(clip)) === written.checksum ? clip : 0;
}

// Whether that changed it.
function setStopButton(slot, value) {
    var track = trackOf(slot);
    var changes = track !== 0 && numberOf(slot, "has_stop_button") !== value &&
        !numberOf(track, "is_foldable") && !numberOf(track, "is_frozen");
    if (changes) {
        assign(slot, "has_stop_button", value);
    }
    return changes;
}

// The scene's own tempo and metre, where it has them, as pairs of a property and its value.
function tempoOf(scene) {
    var settings = {
        tempo_enabled: ["tempo"],
        time_signature_enabled: ["time_signature_numerator", "time_signature_denominator"]
    };
    return Object.keys(settings).reduce(function (properties, enabled) {
        var isOn = offers(scene, enabled) && numberOf(scene, enabled);
        return isOn ? properties.concat(enabled, settings[enabled]) : properties;
    }, []).map(function (property) { return [property, Math.round(100 * numberOf(scene, property)) / 100]; });
}
