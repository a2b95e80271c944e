"""Shows on sys.stderr what the command would, in a terminal or a notebook."""

import shutil
import sys


def is_interactive() -> bool:
    stream = sys.stderr
    if stream is None or getattr(stream, "closed", False):
        return False
    return type(stream).__module__.startswith("ipykernel") or getattr(stream, "isatty", bool)()


class Screen:
    """Lines that stay, and under them one bar. Notebooks know no code that clears a line."""

    def __init__(self) -> None:
        self.redraws = is_interactive()
        self._width = 0  # of the bar that is showing

    def redraw(self, bar: str) -> None:
        bar = bar[: shutil.get_terminal_size((100, 0)).columns - 1]
        self._write("\r" + bar.ljust(self._width))
        self._width = len(bar)

    def clear(self) -> None:
        if self._width:
            self._write("\r" + " " * self._width + "\r")
        self._width = 0

    def print(self, line: str) -> None:
        self.clear()
        self._write("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) + "\n")

    @staticmethod
    def _write(text: str) -> None:
        try:
            print(text, end="", file=sys.stderr, flush=True)
        except OSError:  # a lost terminal must not end a run
            return
