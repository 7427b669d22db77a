"""Runs a command on a pseudo-terminal, and relays its screen and its keyboard.

Each line of input is typed once the command has turned echo off, which its prompts do while they
read. The exit code is the command's.
"""

import os
import pty
import sys
import termios
import threading
import time


def type_lines(terminal: int) -> None:
    # Unbuffered, because Python cannot exit while a thread waits on its buffered input.
    with open(0, "rb", buffering=0) as keyboard:
        for line in keyboard:
            while termios.tcgetattr(terminal)[3] & termios.ECHO:
                time.sleep(0.002)
            os.write(terminal, line)


def main() -> int:
    child, terminal = pty.fork()
    if child == 0:
        os.execvp(sys.argv[1], sys.argv[1:])
    threading.Thread(target=type_lines, args=[terminal], daemon=True).start()
    try:
        while shown := os.read(terminal, 4096):
            os.write(1, shown)
    except OSError:  # Linux's way to say that the other side has closed.
        pass
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


if __name__ == "__main__":
    sys.exit(main())
