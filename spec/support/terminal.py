"""Types at a program through a pseudo-terminal, and prints all that the terminal showed.

usage: terminal.py PROGRAM [AWAITED KEYS]...

It waits for each text to appear, after the one before, and then types the keys. Its exit code is
the program's, or 99 if a text never came.
"""

import fcntl
import os
import pty
import select
import signal
import struct
import sys
import termios
import time

PATIENCE_SECONDS = 60
ROWS, COLUMNS = 24, 100


def read(terminal, deadline):
    """What the program wrote next; empty once it has ended or the time is up."""
    if not select.select([terminal], [], [], max(0, deadline - time.monotonic()))[0]:
        return b""
    try:
        chunk = os.read(terminal, 4096)
    except OSError:
        return b""
    sys.stdout.buffer.write(chunk)
    return chunk


def await_sleep(child, deadline):
    """Ctrl-C cancels a read, so it must not come between a prompt and the read that follows."""
    while time.monotonic() < deadline:
        with open(f"/proc/{child}/stat") as status:
            if status.read().rpartition(") ")[2][0] in "SZ":
                return
        time.sleep(0.005)


def converse(child, terminal, steps, deadline):
    unseen = b""
    for awaited, keys in steps:
        while awaited not in unseen:
            chunk = read(terminal, deadline)
            if not chunk:
                print(f"never saw {awaited!r}", file=sys.stderr)
                return False
            unseen += chunk
        unseen = unseen.partition(awaited)[2]
        if awaited.endswith(b"> "):
            await_sleep(child, deadline)
        os.write(terminal, keys)
    while read(terminal, deadline):
        pass
    return time.monotonic() < deadline


def main():
    program, *words = map(os.fsencode, sys.argv[1:])
    child, terminal = pty.fork()
    if child == 0:
        fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        os.execv(program, [program])
    deadline = time.monotonic() + PATIENCE_SECONDS
    finished = converse(child, terminal, zip(words[::2], words[1::2]), deadline)
    if not finished:
        os.kill(child, signal.SIGKILL)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return code if finished else 99


if __name__ == "__main__":
    sys.exit(main())
