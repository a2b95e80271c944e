"""Starts the program `winding`. It lies outside the package, so that NumPy is not imported."""

import os
import sys


def main() -> None:
    program = os.path.join(os.path.dirname(__file__), "winding", "winding")
    os.execv(program, ["winding", *sys.argv[1:]])
