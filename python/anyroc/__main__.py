"""The `anyroc` command."""

import os
import sys

from anyroc.library import environment_hint, installed


def main() -> None:
    tool = str(installed("bin/anyroc"))
    os.execve(tool, [tool, *sys.argv[1:]], environment_hint() | os.environ)


if __name__ == "__main__":
    main()
