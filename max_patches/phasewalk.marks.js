// What the device's script and its piano roll both know.

// The kinds of note, in the order in which they are drawn.
var REMOVED = 0, SAME = 1, CHANGED = 2;
var KEPT_COLOUR = 0x1AFF2F;
