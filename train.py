"""The same as `cluedo train`."""

import sys

from cluedo_agents.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
