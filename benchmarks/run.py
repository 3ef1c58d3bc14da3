"""Times grader against other graders and against its targets, and prints Markdown tables.

Run it on an idle Linux machine: python benchmarks/run.py [--quick]
"""

import argparse
import compileall
import copy
import json
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from statistics import median

import classes
import psutil
import rivals


class Classroom:
    def __init__(self, scratch, name, size):
        self.size, self.folder = size, scratch / f"{name}-{size}"
        self.out = scratch / f"{name}-{size}-results"
        self.exercise = classes.VARIED if name == "realistic" else classes.FOOTBALL
        self.marks = getattr(classes, name)(self.folder, size)
        self.megabytes = 0

    def grade(self, jobs=None, *, cores=None, again=False, weigh=False):
        """Seconds for the whole command. Every mark is then checked."""
        if not again:
            shutil.rmtree(self.out, ignore_errors=True)
        command = [sys.executable, "-m", "grader", "grade", self.exercise, self.folder]
        command += ["--out", self.out, "--require-isolation", *(["--jobs", str(jobs)] * bool(jobs))]
        pin = cores and (lambda: os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores]))
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=pin)
        while weigh and process.poll() is None:
            self.megabytes = max(self.megabytes, weight_of(process.pid))
            time.sleep(0.25)
        assert process.wait() == 0
        seconds = time.perf_counter() - start
        results = json.loads((self.out / "results.json").read_bytes())["results"]
        assert {result["student"]: result["score"] for result in results} == self.marks
        return seconds


def weight_of(pid):
    """The megabytes of a process tree, with shared pages counted once."""
    total = 0
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                total += each.memory_full_info().pss
    return total / 1e6


def importing_numpy():
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import numpy"], check=True)
    return time.perf_counter() - start


def medians(repeats, **measures):
    """They take turns, so that a machine which slows down slows them all."""
    rounds = [{name: measure() for name, measure in measures.items()} for _ in range(repeats)]
    print(rounds, file=sys.stderr)
    return argparse.Namespace(**{name: median(r[name] for r in rounds) for name in measures})


def main(scratch, quick):
    size, repeats, sample = (20, 1, 2) if quick else (400, 3, 40)
    right, real = (Classroom(scratch, name, size) for name in ("all_right", "realistic"))
    one, small, large = (Classroom(scratch, "all_right", n) for n in (1, size * 5 // 2, size * 25))
    undrawn = copy.copy(real)
    real.exercise = classes.handed_out(scratch, real.marks)
    students = sorted(right.folder.iterdir())

    def rival(measure, package, count):
        try:
            metadata.version(package)
        except metadata.PackageNotFoundError:
            return lambda: float("nan")
        return lambda: measure(students[:count], Path(tempfile.mkdtemp(dir=scratch)))

    # As pip leaves them. Without bytecode, every grader would be timed compiling its libraries.
    for folder in (classes.ROOT / "grader", sysconfig.get_path("purelib")):
        compileall.compile_dir(folder, quiet=2)
    one.grade()
    each = medians(
        repeats,
        right=lambda: right.grade(1) / size,
        real=lambda: real.grade(1) / size,
        undrawn=lambda: undrawn.grade(1) / size,
        gradescope=rival(rivals.gradescope_utils, "gradescope-utils", sample),
        nbgrader=rival(rivals.nbgrader, "nbgrader", sample // 2),
        floor=rival(rivals.floor, "numpy", size),
    )
    cores = medians(
        repeats, one=lambda: right.grade(1, cores=1), two=lambda: right.grade(2, cores=2)
    )
    start = medians(3 * repeats, ours=one.grade, numpy=importing_numpy)
    rerun = medians(repeats, first=small.grade, again=lambda: small.grade(again=True))
    cohort = large.grade(weigh=True)
    large.grade(again=True, weigh=True)

    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores\n")
    print("| One at a time | Seconds for each submission |\n|---|---|")
    for name, seconds in {
        "nbgrader": each.nbgrader,
        "gradescope-utils": each.gradescope,
        f"grader, {size} realistic": each.real,
        f"grader, {size} all right": each.right,
        "Confined fork and run, with no marking": each.floor,
    }.items():
        print(f"| {name} | {'not installed' if seconds != seconds else f'{seconds:.3g}'} |")
    print("\n| Ratio | Target | Measured | From seconds |\n|---|---|---|---|")
    for name, target, above, below in (
        ("gradescope-utils to grader", "at least 6", each.gradescope, each.right),
        ("Realistic class to all right", "at most 2", each.real, each.right),
        ("The same with no handouts on record", "", each.undrawn, each.right),
        ("One worker on one core to two workers", "at least 1.6", cores.one, cores.two),
        (f"{large.size:,} submissions to {small.size:,}", "at most 11", cohort, rerun.first),
        ("One submission to `import numpy`", "at most 5", start.ours, start.numpy),
        (f"Unchanged {small.size:,} to their first run", "under 0.1", rerun.again, rerun.first),
    ):
        print(f"| {name} | {target} | {above / below:.3g} | {above:.3g} / {below:.3g} |")
    print(f"\nAll processes held at most {large.megabytes:.0f} MB for {large.size:,} submissions.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="small classes, to try the benchmark")
    os.environ.pop("GRADER_SECRET", None)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), parser.parse_args().quick)
