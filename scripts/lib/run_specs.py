"""Runs each spec file in a process of its own, several at once, the longest first.

GPULUA_BUILD names the build folder, GPULUA_DEVICE the device, and GPULUA_CACHE_DIR the kernel
cache that the processes share (by default, one in the build folder).
"""

import argparse
import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUSTED = ["lua5.4", "scripts/lib/busted.lua", "--output=scripts/lib/spec_output.lua", "--verbose"]
EVENT = re.compile(r"\n@(started|passed|failed|skipped|finished) (.*)\n")

running = set()


@dataclass
class Result:
    name: str
    seconds: float
    passed: int
    failed: int
    skipped: list
    details: str


def parse_options():
    parser = argparse.ArgumentParser(prog="scripts/test", description=__doc__)
    add = parser.add_argument
    add("specs", nargs="*", type=Path, metavar="SPEC", help="files or folders (default: spec)")
    cores = len(os.sched_getaffinity(0))
    add("--jobs", type=int, default=cores, metavar="N", help="processes (default: one per core)")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="per file (default: 600)")
    add("--prefix", type=shlex.split, default=[], metavar="COMMAND", help="to run each under")
    add("--exclude-tags", default="", metavar="TAGS", help="busted tags, separated by commas")
    options = parser.parse_args()
    if options.jobs < 1 or options.timeout <= 0:
        parser.error("--jobs and --timeout must be positive")
    options.files = []
    for path in options.specs or [ROOT / "spec"]:
        found = sorted(path.rglob("*_spec.lua")) if path.is_dir() else [path]
        if not found or not path.exists():
            parser.error(f"no spec file at {path}")
        options.files += [os.path.relpath(file, ROOT) for file in found]
    return options


def stop(process):
    """Ends the process and whatever it started."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def execute(command, timeout):
    """Returns the exit status, or None on a timeout, and the output."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            process = subprocess.Popen(
                command,
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            return 127, f"{error}\n"
        running.add(process)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(timeout)
        status = process.returncode
        stop(process)
        process.wait()
        running.discard(process)
        output.seek(0)
        return status, output.read()


def find_problem(name, status, events, options):
    """What went wrong with the process as a whole, if anything."""
    where = f", at or after '{events['started'][-1]}'" if events["started"] else ""
    if status is None:
        return f"timed out at {options.timeout:g} s{where}"
    if status < 0:
        return f"crashed with signal {-status}{where}"
    if events["failed"] and events["finished"]:
        return None
    if status != 0 or not events["finished"]:
        return f"exited with status {status}{'' if events['finished'] else where}"
    if events["passed"] or events["skipped"]:
        return None
    source = (ROOT / name).read_text()
    excluded = any(f"#{tag}" in source for tag in options.exclude_tags.split(",") if tag)
    return None if excluded else "ran no test"


def run_file(name, options):
    tags = [f"--exclude-tags={options.exclude_tags}"] if options.exclude_tags else []
    start = time.monotonic()
    status, output = execute([*options.prefix, *BUSTED, *tags, name], options.timeout)
    events = defaultdict(list)
    for kind, test in EVENT.findall(output):
        events[kind].append(test)
    problem = find_problem(name, status, events, options)
    details = EVENT.sub(lambda m: f"\nFailed: {m[2]}\n" if m[1] == "failed" else "", output)
    return Result(
        name,
        time.monotonic() - start,
        len(events["passed"]),
        len(events["failed"]) + bool(problem),
        events["skipped"],
        details + (f"{name} {problem}\n" if problem else ""),
    )


def show(result):
    verdict = "FAIL" if result.failed else "ok"
    print(f"{verdict:4} {result.seconds:6.1f} s  {result.name} ({result.passed} passed)")
    for test in result.skipped:
        print(f"{'':15}skipped: {test}")
    if result.failed:
        print(result.details)
    sys.stdout.flush()


def run_all(names, options):
    pool = ThreadPoolExecutor(options.jobs)
    try:
        futures = [pool.submit(run_file, name, options) for name in names]
        for future in as_completed(futures):
            show(future.result())
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        for process in running.copy():
            stop(process)


def read_seconds(path):
    try:
        return json.loads(path.read_text())
    except (OSError, ValueError):
        return {}


def main():
    options = parse_options()
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    build = Path(os.environ["GPULUA_BUILD"])
    os.environ.setdefault("GPULUA_CACHE_DIR", str(build / "kernel-cache"))
    history = build / "spec-seconds.json"
    seconds = read_seconds(history)

    def expected_length(name):
        return seconds.get(name, float("inf")), (ROOT / name).stat().st_size

    results = run_all(sorted(set(options.files), key=expected_length, reverse=True), options)
    history.write_text(json.dumps(seconds | {result.name: result.seconds for result in results}))

    if failing := [result.name for result in results if result.failed]:
        print("failing:", *failing)
    passed = sum(result.passed for result in results)
    failed = sum(result.failed for result in results)
    skipped = sum(len(result.skipped) for result in results)
    print(f"{passed} passed, {failed} failed, {skipped} skipped")
    return 1 if failed or not passed + skipped else 0


if __name__ == "__main__":
    sys.exit(main())
