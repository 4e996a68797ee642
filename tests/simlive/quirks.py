"""What differs between versions of Live and Max, or is not known."""

from dataclasses import dataclass


@dataclass
class Quirks:
    """The device must work either way."""

    missing_id: object = "0"
    names_need_quotes: bool = False
    names_come_in_pieces: bool = False
    floats_on_the_wire: bool = False
    #: An empty name or list is "", and not an array.
    bare_when_empty: bool = True
    cuts_long_answers: bool = True
    tasks_reschedule_themselves: bool = True
    #: Whether a Set's stored values arrive after live.thisdevice has banged.
    values_come_late: bool = False
    new_scenes_are_selected: bool = True
    #: As with a groove in the pool that is set to load by itself.
    new_clips_have_a_groove: bool = False
    #: Whether a clip that a device makes in the Arrangement has Loop on.
    new_arrangement_clips_loop: bool = False
    #: Whether the playhead moves, and a locator comes or goes, only some time after the call.
    locators_come_late: bool = True
    #: Whether a press of a stored button is an Undo step, whose undoing presses it again.
    undo_presses_buttons: bool = True
    #: The one message that opens a subpatcher: thispatcher's "front", or pcontrol's "open".
    window_opens_on: str = "front"
    #: What `max.getcolor` gives, by name. None is a Max that lacks it.
    theme: dict | None = None
