"""The `phasewalk` command: however it ends, it ends with one line and a status."""

import io
import os
import sys

from phasewalk.errors import PhasewalkError, fix_for, one_line

INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> int:
    # A Windows pipe may be unable to show a clip's name, which is no reason to fail.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        # Here, so that Ctrl-C is caught while they load.
        from phasewalk.cli.commands import run
        from phasewalk.threads import use_one_thread

        use_one_thread()
        status = run(arguments)
        print(end="", flush=True)
    except PhasewalkError as error:
        print(one_line(str(error)), file=sys.stderr)
        return 1
    except OSError as error:
        return _refused(error)
    except KeyboardInterrupt:
        return INTERRUPTED
    return status


def _refused(error: OSError) -> int:
    # A broken pipe means that the reader, such as `head`, has had enough.
    if not isinstance(error, BrokenPipeError):
        problem = f"{error.filename or 'The output'} cannot be used ({error.strerror})."
        print(one_line(f"{problem} {fix_for(error, 'Check its permissions.')}"), file=sys.stderr)
    if not error.filename:
        # Python would try the output again on its way out, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 1
