"""The `nimbl` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's own handler would only note a Ctrl-C until the command has ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(["nimbl" if __name__ == "__main__" else sys.argv[0], *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
