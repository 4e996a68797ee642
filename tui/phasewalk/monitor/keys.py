"""The monitor's actions, declared once for the footer, the help and the command palette."""

from textual.binding import Binding

from phasewalk.monitor.drum_rows import REMOVED, ROLL, SOFT_HIT


def _key(key: str, action: str, label: str, meaning: str, *, shown: bool = False) -> Binding:
    display = {"full_stop": ".", "comma": ",", "slash": "/", "asterisk": "*", "question_mark": "?"}
    return Binding(key, action, label, shown, display.get(key), tooltip=meaning)


KEYS = (
    _key("space", "listen", "Listen", "Listen to the take on show, with its band", shown=True),
    _key("x", "listen(True)", "Compare", "Listen to the source, and then the take"),
    _key("S", "solo", "Solo", "Listen to the part on show alone, or with its band again"),
    _key("escape", "stop_audio", "Stop", "Stop listening, and go back to the jobs"),
    _key("m", "loop", "Loop", "Loop the take on show through a MIDI port, or stop"),
    _key("j", "jam", "Jam", "Play along: it answers what you play on a MIDI port"),
    _key("l", "send", "To Live", "Send the take to a device in Live", shown=True),
    _key("s", "save", "Save", "Save the take as a MIDI file"),
    _key("v", "further", "Vary this", "Make takes of the take on show"),
    _key("k", "like", "More like this", "Make takes that keep the idea of the take on show"),
    _key("b", "comp", "Comp", "Pick a take for each bar"),
    _key("n", "add", "New part", "Write a new part for the job's band"),
    _key("A", "arrange", "Arrange", "Make a song from the job's clips"),
    _key("full_stop", "turn(1)", "Next take", "Show the next take. 1 to 9 pick one, 0 the source"),
    _key("comma", "turn(-1)", "Previous take", "Show the take before"),
    _key("p", "part", "Next part", "Show the next part of a piece"),
    _key("f", "figures", "Figures", "Show the take's measures as figures, or in words again"),
    _key("t", "tab('tune')", "Tune", "Edit the parameters, with a preview", shown=True),
    _key("e", "tab('engine')", "Engine", "Show what the engine saw"),
    _key("i", "tab('recipe')", "Recipe", "Show the take's recipe"),
    _key("a", "apply", "Apply", "Make the edited values hold for every device"),
    _key("P", "save_preset", "Store preset", "Store the values as a preset"),
    _key("L", "load_preset", "Load preset", "Try a preset on this job"),
    _key("R", "reset", "Reset", "Drop the edits, and reset what is applied"),
    _key("o", "open", "Open", "Open a file and vary it", shown=True),
    _key("w", "partner", "Second clip", "Run the job with a file as its second clip"),
    _key("slash", "filter", "Filter", "Filter the jobs by words, or * for starred"),
    _key("r", "again", "Again", "Run the job again with a new seed"),
    _key("c", "cancel", "Cancel", "Cancel the job"),
    _key("asterisk", "star", "Star", "Star the job, or take its star off"),
    _key("d", "delete", "Delete", "Delete the job from the history"),
    _key("question_mark", "help", "Help", "List the keys", shown=True),
    _key("q", "quit", "Quit", "Leave the monitor", shown=True),
)
DIGITS = tuple(Binding(str(number), f"take({number})", show=False) for number in range(10))
OTHER_KEYS = (
    ("tab", "Move between the panes"),
    ("← →", "Step a value (shift for more), or scroll the roll"),
    ("enter", "Type a value. Backspace restores its default"),
    ("+ -", "Zoom the roll"),
)
LEGEND = (
    "colours",
    "Blue is unchanged, orange changed, green borrowed, grey the source, dim other parts",
)
DRUM_LEGEND = ("drums", f"{SOFT_HIT} is a ghost note, {ROLL} a roll, and {REMOVED} a removed hit")


def key_list() -> list[tuple[str, str]]:
    keys = ((key.key_display or key.key, key.tooltip) for key in KEYS)
    return [*keys, *OTHER_KEYS, LEGEND, DRUM_LEGEND]
