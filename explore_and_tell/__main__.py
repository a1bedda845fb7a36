"""`python -m explore_and_tell` is the `cabot` command, in the form that `accelerate launch -m` needs."""

import sys

from explore_and_tell.cli import main

if __name__ == "__main__":
    sys.exit(main())
