"""Small questions, asked over the main screen."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, DirectoryTree, Input, OptionList, Static

from phasewalk.errors import one_line
from phasewalk.formats.sources import SUFFIXES, is_folder

T = TypeVar("T")


class Dialog(ModalScreen[T | None]):
    """Gives None if it is closed without an answer."""

    AUTO_FOCUS = "*"
    BINDINGS: ClassVar[list[BindingType]] = [("escape", "dismiss(None)", "Close")]

    def __init__(self, question: str) -> None:
        super().__init__()
        self.question = question

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(self.question, markup=False)
            yield from self.body()
            with Horizontal(classes="buttons"):
                yield Button("Close", action="screen.dismiss(None)", compact=True)
                yield from self.buttons()

    def body(self) -> ComposeResult:
        yield from ()

    def buttons(self) -> ComposeResult:
        yield from ()


class Confirm(Dialog[bool]):
    def __init__(self, question: str, yes: str) -> None:
        super().__init__(question)
        self.yes = yes

    def buttons(self) -> ComposeResult:
        yield Button(self.yes, "error", id="yes", action="screen.dismiss(True)", compact=True)


class Ask(Dialog[str]):
    def body(self) -> ComposeResult:
        yield Input(compact=True)

    def buttons(self) -> ComposeResult:
        yield Button("OK", "primary", action="screen.answer", compact=True)

    def on_input_submitted(self) -> None:
        self.action_answer()

    def action_answer(self) -> None:
        self.dismiss(self.query_one(Input).value.strip() or None)


class Pick(Dialog[int]):
    def __init__(self, question: str, options: Sequence[str], first: int = 0) -> None:
        super().__init__(question)
        self.options = OptionList(*(Content(one_line(option)) for option in options), compact=True)
        self.options.highlighted = first

    def body(self) -> ComposeResult:
        yield self.options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(event.option_index)


class MusicTree(DirectoryTree):
    def filter_paths(self, paths: Iterable[Path]) -> Iterable[Path]:
        visible = (path for path in paths if not path.name.startswith("."))
        return [p for p in visible if p.suffix.lower() in SUFFIXES or is_folder(p)]


class OpenFile(Ask):
    def body(self) -> ComposeResult:
        yield from super().body()
        yield MusicTree(Path.cwd())

    def on_directory_tree_file_selected(self, event: DirectoryTree.FileSelected) -> None:
        self.dismiss(str(event.path))


class Help(Dialog[None]):
    def __init__(self, keys: Sequence[tuple[str, str]]) -> None:
        super().__init__("Keys. Everything can also be clicked, or found with ctrl+p.")
        self.keys = keys

    def body(self) -> ComposeResult:
        with VerticalScroll():
            yield Static(
                "\n".join(f"{key:>9}  {meaning}" for key, meaning in self.keys), markup=False
            )
