"""Worker processes, which prepare all at once and then take turns to measure.

A worker prints one JSON object a line:
  {"begin": ROW}          it starts on a row, and is to blame that row if it dies
  {"row": ROW, ...}       facts about a row: digest, peak_bytes, seconds or error
  {"info": {...}}         versions and hardware
  {"reached": "ready"}    all is compiled and checked; it now waits for a line on stdin
  {"reached": "done"}     all is timed; another line has it all timed again
"""

import json
import subprocess
import tempfile
import threading
from collections import defaultdict
from contextlib import suppress


class Results:
    """What is known of each row on each side; facts also go to the journal as they arrive."""

    def __init__(self, journal=None):
        self.rows = defaultdict(lambda: defaultdict(dict))
        self.info = {}
        self.journal = journal
        self.lock = threading.Lock()

    def add(self, row, side, **facts):
        with self.lock:
            known = self.rows[row][side]
            known.update(facts)
            if "seconds" in facts:
                known.setdefault("rounds", []).append(facts["seconds"])
                known["seconds"] = min(known["rounds"])
            if self.journal:
                print(
                    json.dumps({"row": row, "side": side, **facts}), file=self.journal, flush=True
                )


class Worker:
    """One process at a time for some rows. If it dies, another takes the rows that are left."""

    def __init__(self, side, rows, command, results, patience):
        self.side = side
        self.pending = {row.name: row for row in rows}
        self.timed = {}
        self.command = command  # from rows to a command line
        self.results = results
        self.patience = patience  # the seconds of silence that count as a hang
        self.process = self.errors = self.current = None

    def prepare(self):
        while self.pending:
            try:
                self._start()
            except OSError as error:
                self._fail(list(self.pending), f"{error}; build with -DGPULUA_BENCH=ON")
                return
            if self._read_until("ready"):
                return
            self._bury()

    def measure(self):
        """One round. A row that has failed, or whose process has died, has no later ones."""
        self.pending |= self.timed
        self.timed = {}
        while self.pending:
            self.current = None
            with suppress(BrokenPipeError):
                self.process.stdin.write(b"go\n")
            if self._read_until("done"):
                self._fail(list(self.pending), "the worker gave no time")
                return
            self._bury()
            self.timed = {}  # the next process does not hold these, so they get no more rounds
            self.prepare()

    def dismiss(self):
        if self.process:
            self.process.stdin.close()

    def reap(self):
        if self.process:
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(10)
            self.process.kill()
            self.process.wait()
            self.errors.close()

    def _start(self):
        self.current = None
        self.errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        self.process = subprocess.Popen(
            self.command(list(self.pending.values())),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self.errors,
            bufsize=0,
        )

    def _read_line(self):
        watchdog = threading.Timer(self.patience, self.process.kill)
        watchdog.start()
        try:
            return self.process.stdout.readline().decode(errors="replace")
        finally:
            watchdog.cancel()

    def _read_until(self, stage):
        while line := self._read_line():
            if not line.startswith('{"'):
                continue
            try:
                message = json.loads(line)
            except ValueError:
                continue  # cut short by the worker's death
            if message.get("reached") == stage:
                return True
            self.current = message.get("begin", self.current)
            self.results.info.update(message.get("info", {}))
            if name := message.pop("row", None):
                self.results.add(name, self.side, **message)
                if "seconds" in message or "error" in message:
                    row = self.pending.pop(name, None)
                    if row and "seconds" in message:
                        self.timed[name] = row
        return False

    def _bury(self):
        self.dismiss()
        status = self.process.wait()
        self.errors.seek(0)
        last_words = self.errors.read().decode(errors="replace").strip()[-600:]
        self.errors.close()
        blamed = [self.current] if self.current else list(self.pending)
        self._fail(blamed, f"the worker hung or died (status {status}): {last_words}")

    def _fail(self, names, error):
        for name in names:
            if self.pending.pop(name, None):
                self.results.add(name, self.side, error=error)
