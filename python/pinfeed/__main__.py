"""The `pinfeed` program."""

import signal
import sys

from pinfeed import _native


def main() -> None:
    # Python's own handler would run only once the program had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.run_program(["pinfeed", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
