"""The same as `cluedo evaluate`."""

import sys

from cluedo_agents.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
