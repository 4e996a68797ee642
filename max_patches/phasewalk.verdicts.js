// Tells the daemon what was kept and discarded, from which it learns the user's taste.
// A take counts once, and only if this device wrote it. Takes that Tidy or Evolve removes do not count.

// By clip or scene: {key, moves}, which the scenes of a song share. `moves` is emptied once it has been sent.
var verdicts = {};
// By a take's key: its last verdict. With Hold on, one take can be written many times.
var verdictsSent = {};

// Without the other settings, since they include the taste, which each verdict changes.
function verdictKey(recipe) {
    return JSON.stringify([recipe.sources, (recipe.settings || {}).seed, recipe.plan, recipe.idea, recipe.moves]);
}

function awaitVerdict(id, take) {
    take.verdict = take.verdict || {key: verdictKey(take.recipe), moves: String(take.recipe.moves || "")};
    verdicts[id] = take.verdict;
}

function sendVerdict(id, kept) {
    var verdict = verdicts[id];
    if (verdict && verdict.moves && verdictsSent[verdict.key] !== kept) {
        var most = MOST_ARGUMENTS - MESSAGES.verdict.fields.length;
        transmit(packet("verdict", {kept: kept}, textRows(verdict.moves).slice(0, most)));
        verdict.moves = "";
        verdictsSent[verdict.key] = kept;
    }
}
