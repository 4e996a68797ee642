"""`python -m phasewalk.daemon PORT`: the daemon with no terminal."""

import sys

from phasewalk.daemon.serving import serve_in_background

if __name__ == "__main__":
    sys.exit(serve_in_background(int(sys.argv[1])))
