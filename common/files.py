"""Writing a file without losing the previous one, and without showing it to more people."""

import errno
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .base import InputError

AnyPath = str | os.PathLike[str]
Inputs = Iterable[AnyPath | None]  # what a file is made from; any of them may be missing

_OWNER, _GROUP, _OTHERS = 0o700, 0o070, 0o007
_DESCRIPTORS = re.compile(r"/dev/fd|/proc/.+/fd")


@contextmanager
def replacing(path: AnyPath, inputs: Inputs = ()) -> Iterator[BinaryIO]:
    """An atomic write: the file replaces `path` once the block has ended without an error.

    It is no more readable than `inputs`, nor than the file that it replaces. A link is followed,
    and a pipe or a device is written to directly.
    """
    try:
        if is_stream(path):
            with open(path, "ab") as file:  # appending, in case the shell's `>>` is behind it
                yield file
        else:
            with _draft_of(Path(os.path.realpath(path)), inputs) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def create_empty(path: AnyPath, inputs: Inputs) -> None:
    """Make an empty file, no more readable than `inputs`, unless there is a file already."""
    with suppress(FileExistsError):
        target = Path(os.path.realpath(path))
        target.touch(allowed_mode(inputs, _group_of_new_files(target.parent)), exist_ok=False)


def allowed_mode(inputs: Inputs, group: int) -> int:
    """The widest mode that opens a file of `group` to nobody who cannot read all of `inputs`."""
    mode = 0o666
    for path in set(filter(None, inputs)):
        try:
            # A folder's data is in its files.
            for each in [Path(path), *(Path(path).iterdir() if os.path.isdir(path) else ())]:
                mode &= _readers(each, group)
        except PermissionError:  # it is hidden even from us
            mode &= _OWNER
        except OSError:
            continue
    return mode


def is_stream(path: AnyPath) -> bool:
    """Whether `path` is a pipe, a device or an open descriptor, which cannot be replaced."""
    link = Path(path)
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(link.stat().st_mode):
            return True
    # /dev/stdout looks like a plain file when the shell has sent it to one.
    while not _DESCRIPTORS.fullmatch(os.path.realpath(link.parent)):
        if not link.is_symlink():
            return False
        link = link.parent / link.readlink()
    return True


def _readers(path: Path, group: int) -> int:
    """The classes of users of a file of `group` whose every member can read `path`."""
    status = path.stat()
    by_group = bool(status.st_mode & stat.S_IRGRP)
    by_others = bool(status.st_mode & stat.S_IROTH)
    # Under an access list, the group's bits are a ceiling for those named in it, not a grant.
    if status.st_gid != group or _has_access_list(path):
        by_group = by_others = by_group and by_others
    return _OWNER | (_GROUP if by_group else 0) | (_OTHERS if by_others else 0)


def _has_access_list(path: Path) -> bool:
    with suppress(OSError):  # a file system that has none
        return sys.platform == "linux" and "system.posix_acl_access" in os.listxattr(path)
    return False


def _group_of_new_files(folder: Path) -> int:
    status = folder.stat()
    if sys.platform == "linux" and not status.st_mode & stat.S_ISGID:
        return os.getegid()
    return status.st_gid


@contextmanager
def _draft_of(target: Path, inputs: Inputs) -> Iterator[BinaryIO]:
    exists = target.exists()
    if exists and not os.access(target, os.W_OK):  # renaming would get round the protection
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".whichk-{os.urandom(6).hex()}.part")
    mode = 0o600 if exists else allowed_mode(inputs, _group_of_new_files(target.parent))
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            if exists:
                _pass_on_permissions(target, draft, inputs)
            yield file
            file.flush()
            os.fsync(file.fileno())  # a network drive may report a full disk only now
        os.replace(draft, target)  # after closing, as Windows requires
    finally:
        draft.unlink(missing_ok=True)


def _pass_on_permissions(old: Path, new: Path, inputs: Inputs) -> None:
    before = old.stat()
    if sys.platform != "win32":
        with suppress(OSError):  # only a member may choose the group, and only root the owner
            os.chown(new, -1, before.st_gid)
            os.chown(new, before.st_uid, -1)
    group = new.stat().st_gid
    limit = allowed_mode([*inputs, None if group == before.st_gid else old], group)
    with suppress(PermissionError):  # a drive with no modes, such as a memory stick
        if _has_access_list(old):
            shutil.copystat(old, new)
        new.chmod(before.st_mode & limit)
