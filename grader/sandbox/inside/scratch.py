"""The folder that a student's process may write in: its bounds, and its removal."""

import contextlib
import os
import stat
import tempfile
from collections.abc import Mapping

MAX_BYTES = 64 << 20
MAX_FILES = 1000
FULL = f"it wrote more than {MAX_BYTES >> 20} MB, or more than {MAX_FILES} files"


def footprint(files: Mapping[str, bytes]) -> tuple[int, int]:
    """At most how many bytes and entries these files take."""
    return sum(map(len, files.values())), sum(path.count("/") + 1 for path in files)


def overfull(folder: str, extra_bytes: int, extra_files: int) -> bool:
    """Whether it holds more than the bounds allow, beyond the work's own files."""
    size, files = -extra_bytes, -extra_files
    folders = [folder]
    while folders:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    files += 1
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
                    else:
                        with contextlib.suppress(FileNotFoundError):
                            size += entry.stat(follow_symlinks=False).st_size
                    if files > MAX_FILES:
                        return True
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return True  # a folder made too deep or too private to look in could hide anything
    return size > MAX_BYTES


def lacks_room(folder: str) -> bool:
    """Whether its disk could not take what the bounds allow."""
    import shutil

    return shutil.disk_usage(folder).free < MAX_BYTES


def remove(folder: str) -> None:
    """Like `shutil.rmtree`, which fails on very deep trees and on folders without permissions."""
    with contextlib.suppress(OSError):
        waiting = [folder]
        emptied = []
        while waiting:
            emptied.append(waiting.pop())
            with os.scandir(emptied[-1]) as found:
                entries = list(found)
            for entry in entries:
                if not entry.is_dir(follow_symlinks=False):
                    if os.name == "nt":
                        os.chmod(entry.path, stat.S_IWRITE)
                    os.unlink(entry.path)
                    continue
                # Moving each folder to the top keeps every path short.
                os.chmod(entry.path, stat.S_IRWXU)
                holder = tempfile.mkdtemp(dir=folder)
                os.rename(entry.path, os.path.join(holder, "moved"))
                emptied.append(holder)
                waiting.append(os.path.join(holder, "moved"))
        for path in reversed(emptied):
            os.rmdir(path)
