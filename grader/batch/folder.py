"""The results folder. Nothing in it changes until a whole run is ready to take its place."""

import hashlib
import os
import re
import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from grader.errors import InputError
from grader.record.run import Run
from grader.report.results_json import read_run

CLASS_FILES = ("index.html", "grades.csv", "junit.xml", "results.json")
_UNSAFE = re.compile(
    r'[\x00-\x1f\x7f/\\:*?"<>|\ud800-\udfff]|^\.|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)', re.I
)
_MOST_NAME_BYTES = 120
_SEAL_BYTES = len(b"<!-- grader  -->\n") + 32


def folder_names(students: Iterable[str]) -> dict[str, str]:
    """Each student's id as a folder's name that every system takes, and that is theirs alone."""
    safe = {
        student: _UNSAFE.sub("_", student).encode()[:_MOST_NAME_BYTES].decode(errors="ignore")
        for student in students
    }
    alike = Counter(name.casefold() for name in safe.values())
    return {
        student: name
        if name and name == student and alike[name.casefold()] == 1
        else f"{name}-{hashlib.sha256(ascii(student).encode()).hexdigest()[:8]}"
        for student, name in safe.items()
    }


class ResultsFolder:
    """Use it in a `with`, which keeps other runs out."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.own = path / ".grader"
        self._staging = self.own / "staged"
        self.previous: Run | None = None
        self.notices: list[str] = []

    def __enter__(self) -> "ResultsFolder":
        if not self.own.is_dir():
            self._check_vacant()
        try:
            self._staging.mkdir(parents=True, exist_ok=True)
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise InputError(f"cannot hold the results: {error.strerror}.", self.path) from None
        self._take_lock()
        if (self.path / "results.json").exists():
            try:
                self.previous = read_run(self.path)
            except InputError:
                self.notices.append("The last results.json was damaged, so no change is listed.")
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.close()

    def check_pages(self, pages: Iterable[str]) -> None:
        """Refuse to put a page where someone else's file lies."""
        listed = set(self.previous.pages.values()) if self.previous else set()
        for page in pages:
            if page not in listed and (self.path / page).exists() and not self._is_sealed(page):
                raise _in_the_way(self.path / page)

    def stage_page(self, page: str, content: bytes) -> str:
        """Returns what `holds` knows the page by."""
        return self.stage(page, [content, _seal(page, content)])

    def stage(self, name: str, pieces: Iterable[bytes]) -> str:
        with open(self._staged(name), "wb") as file:
            file.writelines(pieces)
        return _signature(self._staged(name))

    def holds(self, name: str, signature: str) -> bool:
        """Whether a file that was once staged is still there as it was, staged or published."""
        if _signature(self._staged(name)) == signature:
            return True
        if _signature(os.path.join(self.path, name)) != signature:
            return False
        with suppress(FileNotFoundError):
            os.remove(self._staged(name))
        return True

    def leftovers(self, pages: Collection[str]) -> tuple[list[str], list[str]]:
        """Our pages that this run has no place for: those untouched, and those edited since."""
        listed = set(self.previous.pages.values()) if self.previous else set()
        found = [
            f"feedback/{folder.name}/{file.name}"
            for folder in _entries(self.path / "feedback")
            if folder.is_dir(follow_symlinks=False)
            for file in _entries(folder.path)
            if file.name.endswith(".html") and file.is_file(follow_symlinks=False)
        ]
        spare = {page: self._is_sealed(page) for page in found if page not in pages}
        edited = [page for page, sealed in spare.items() if not sealed and page in listed]
        return [page for page, sealed in spare.items() if sealed], edited

    def publish(self, pages: Iterable[str], stale: Iterable[str]) -> None:
        """Move the staged files into place, results.json last."""
        for page in stale:
            (self.path / page).unlink(missing_ok=True)
            with suppress(OSError):
                (self.path / page).parent.rmdir()
        staged = set(os.listdir(self._staging))
        moves: Mapping[str, str] = {
            source: os.path.join(self.path, name)
            for name in (*pages, *CLASS_FILES)
            if os.path.basename(source := self._staged(name)) in staged
        }
        # New folders take space, so they are all made before anything is replaced.
        for folder in set(map(os.path.dirname, moves.values())):
            os.makedirs(folder, exist_ok=True)
        for source, target in moves.items():
            os.replace(source, target)
        shutil.rmtree(self._staging, ignore_errors=True)

    def _staged(self, name: str) -> str:
        return f"{self._staging}{os.sep}{hashlib.sha256(name.encode()).hexdigest()[:32]}"

    def _check_vacant(self) -> None:
        for name in CLASS_FILES:
            if os.path.lexists(self.path / name):
                try:
                    read_run(self.path)
                except InputError:
                    raise _in_the_way(self.path / name) from None
                return

    def _take_lock(self) -> None:
        """SQLite's lock works on every system, ends with its process, and passes to no fork."""
        lock = self.own / "lock"
        if lock.exists() and lock.stat().st_size:
            os.truncate(lock, 0)
        try:
            self._lock = sqlite3.connect(lock, timeout=0, isolation_level=None)
            self._lock.execute("PRAGMA journal_mode = OFF")
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            busy = "another run is writing here. Wait for it to end, or give another --out."
            cause = busy if "locked" in str(error) else f"cannot be locked: {error}."
            raise InputError(cause, self.path) from None

    def _is_sealed(self, page: str) -> bool:
        try:
            content = (self.path / page).read_bytes()
        except OSError:
            return False
        return content[-_SEAL_BYTES:] == _seal(page, content[:-_SEAL_BYTES])


def _seal(page: str, content: bytes) -> bytes:
    """A last line that shows a page to be ours, neither edited nor copied from another place."""
    digest = hashlib.sha256(page.encode() + content).hexdigest()[:32]
    return f"<!-- grader {digest} -->\n".encode()


def _signature(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns}"


def _entries(folder: Path | str) -> "list[os.DirEntry[str]]":
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except OSError:
        return []


def _in_the_way(path: Path) -> InputError:
    cause = "was not written by grader, and would be replaced. Move it, or give another --out."
    return InputError(cause, path)
