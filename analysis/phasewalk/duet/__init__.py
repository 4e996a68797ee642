"""Playing along: state machines that are driven by timed MIDI messages, and know no port."""
