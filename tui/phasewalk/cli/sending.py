"""`send`."""

from pathlib import Path

from msgspec.structs import replace

from phasewalk.cli.options import Paths
from phasewalk.cli.port_options import Port
from phasewalk.cli.sources import Source
from phasewalk.cli.take_files import Engine, write_takes
from phasewalk.cli.take_options import Options
from phasewalk.errors import NoDaemonError, PhasewalkError
from phasewalk.formats.bands import BandPiece
from phasewalk.formats.files import file_stem
from phasewalk.formats.sources import SourceFile, source_file
from phasewalk.history.database import History
from phasewalk.osc.client import Client
from phasewalk.osc.protocol import DEFAULT_PORT
from phasewalk.parameters import ADD
from phasewalk.store.home import HOME_VARIABLE, data_folder
from phasewalk.variation.job import Job, Result

DEFAULTS = Options()
OTHER_HISTORY = (
    "The daemon has another data folder, so its history gets the notes and not the file. "
    f"Give both the same {HOME_VARIABLE}."
)


def send(
    paths: Paths | None = None, /, *, options: Options = DEFAULTS, port: Port = DEFAULT_PORT
) -> int:
    if not (paths or options.recipe or ADD.name in options.values({})):
        raise PhasewalkError("No file was named. Give one, or write a part with --set add=bass.")
    with Client(port) as client:
        return write_takes(paths or [], options, through_daemon(client, data_folder()))


def _file_of(source: Source) -> SourceFile | None:
    if isinstance(band := source.pieces[0], BandPiece):
        return SourceFile(f"{file_stem(band.name)}.mid", band.data)
    return source_file(source.path) if source.path.name else None


def through_daemon(client: Client, home: Path) -> Engine:
    """Only notes go to the daemon, so the file is put in the history from here."""
    absent = False

    def ask(source: Source, job: Job) -> Result:
        nonlocal absent
        # A folder must not wait for the same silence once for each file.
        if absent:
            raise NoDaemonError(client.daemon_port)
        file, before = _file_of(source), client.request
        try:
            result = client.vary(job)
        except NoDaemonError:
            absent = True
            raise
        finally:
            # A job that failed can be mended in the monitor, so it too needs its file.
            remarks = attach(file) if file and client.request > before else ()
        return replace(result, remarks=(*result.remarks, *remarks))

    def attach(file: SourceFile) -> tuple[str, ...]:
        try:
            with History(home) as history:
                if not (job_id := history.find(client.token, client.request)):
                    return (OTHER_HISTORY,)
                history.attach(job_id, file)
        except PhasewalkError as error:
            return (f"The file was not stored with its job. {error}",)
        return ()

    return ask
