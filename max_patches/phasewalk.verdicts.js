// Tells the daemon what was kept and discarded, from which it learns the user's taste.
// A take counts once, and only if this device wrote it. Takes that Tidy or Evolve removes do not count.

// By clip or scene: {moves}, which the scenes of a song share. `moves` is emptied once it has been sent.
var verdicts = {};

function awaitVerdict(id, take) {
    take.verdict = take.verdict || {moves: String(take.recipe.moves || "")};
    verdicts[id] = take.verdict;
}

function sendVerdict(id, kept) {
    var verdict = verdicts[id];
    if (verdict && verdict.moves) {
        var most = MOST_ARGUMENTS - MESSAGES.verdict.fields.length;
        transmit(packet("verdict", {kept: kept}, textRows(verdict.moves).slice(0, most)));
        verdict.moves = "";
    }
}
