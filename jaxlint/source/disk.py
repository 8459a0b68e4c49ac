"""Reading files as editors save them, and writing files whole or not at all."""

from __future__ import annotations

import codecs
import contextlib
import errno
import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path

from jaxlint.source.errors import UsageError
from jaxlint.source.text import UnreadableSourceError

MAX_SOURCE_BYTES = 2 * 2**20
# A notebook is mostly outputs; its code is held to the limit above.
MAX_NOTEBOOK_BYTES = 200 * 2**20
# Why a file that can be written cannot be replaced: its owner, its folder, or a mount of that one file.
_NOT_REPLACEABLE = (errno.EPERM, errno.EACCES, errno.EINVAL, errno.ENOTSUP, errno.EBUSY, errno.EROFS)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Links are not resolved, so that a finding names the file as the user does."""
    return Path(os.path.abspath(path))


def relative(path: Path, start: Path | None = None) -> str:
    """`path` as seen from `start` or the working directory, with forward slashes."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:  # On another drive.
        return path.as_posix()


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def require_size(size: int, limit: int = MAX_SOURCE_BYTES) -> None:
    if size > limit:
        raise UnreadableSourceError(f"the file is larger than the limit of {limit // 2**20} MiB")


def read_source_bytes(path: Path) -> bytes:
    """Raises `UnreadableSourceError` rather than wait on a pipe or fill the memory."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            os.listdir(path)  # Raises the reason why the folder could not be searched.
        if not stat.S_ISREG(status.st_mode):
            raise UnreadableSourceError("cannot read the file: it is not a regular file")
        require_size(status.st_size, MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_SOURCE_BYTES)
        return path.read_bytes()
    except OSError as error:
        raise UnreadableSourceError(f"cannot read the file: {error.strerror}") from error


def decode_text(data: bytes) -> str:
    """Decode TOML or JSON: by its BOM, otherwise as UTF-8, otherwise as Windows' Western code page."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return data.decode("utf-32", errors="replace")
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace")


def read_text(path: Path) -> str:
    """The text of a configuration, baseline or budget file, with `\\n` line ends."""
    try:
        return decode_text(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        raise UsageError(f"cannot read {relative(path)}: {error.strerror}") from error


def write_atomically(path: Path, data: bytes, expected: bytes | None = None) -> None:
    """Change the file's content, and keep its owner, its permissions and every link to it.

    Raises `UsageError` on failure, or if `expected` is given and the file holds something else.
    """
    try:
        target = Path(os.path.realpath(path))
        if not path.exists() and expected is None:
            replace_file(target, data)
        elif path.exists() and not path.is_file():  # A device or a pipe cannot be replaced.
            path.write_bytes(data)
        elif not _replace_with_twin(target, data, expected):
            _overwrite(target, data, expected)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise UsageError(f"cannot write {relative(path)}: {error.strerror}") from error


def replace_file(target: Path, data: bytes) -> None:
    """Put a new file in the place of `target`, which is not followed if it is a link."""
    with _draft(target, data, 0o666) as draft:
        with contextlib.suppress(FileNotFoundError):
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        draft.replace(target)


@contextlib.contextmanager
def _draft(target: Path, data: bytes, mode: int) -> Iterator[Path]:
    """A file beside `target` that holds `data`. It is removed afterwards, unless it was renamed."""
    draft = target.with_name(f".jaxlint-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _replace_with_twin(target: Path, data: bytes, expected: bytes | None) -> bool:
    """False if no new file can stand in for `target`."""
    status = target.stat()
    if status.st_nlink > 1:
        return False
    try:
        # The draft is private until it has the permissions of the original.
        with _draft(target, data, 0o600) as draft:
            _copy_metadata(target, status, draft)
            _require_content(target, expected)
            draft.replace(target)
    except OSError as error:
        if error.errno not in _NOT_REPLACEABLE:
            raise
        return False
    return True


def _copy_metadata(original: Path, status: os.stat_result, draft: Path) -> None:
    made = draft.stat()
    if sys.platform != "win32" and (made.st_uid, made.st_gid) != (status.st_uid, status.st_gid):
        os.chown(draft, status.st_uid, status.st_gid)
    if sys.platform == "linux":  # Access control lists are extended attributes.
        wanted, inherited = _extended_attributes(original), _extended_attributes(draft)
        for name in inherited.keys() - wanted.keys():
            os.removexattr(draft, name)
        for name, value in wanted.items() - inherited.items():
            os.setxattr(draft, name, value)
    # The mode comes last, because a change of owner clears the set-user-ID bit.
    draft.chmod(stat.S_IMODE(status.st_mode))


def _extended_attributes(path: Path) -> dict[str, bytes]:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # Some file systems have none.
            return {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return {}


def _overwrite(target: Path, data: bytes, expected: bytes | None) -> None:
    """Write in place. The file grows first, so that a full disk leaves the old content whole."""
    _require_content(target, expected)
    size = target.stat().st_size
    try:
        with target.open("ab") as stream:
            stream.write(data[size:])
    except OSError:
        os.truncate(target, size)
        raise
    with target.open("r+b") as stream:
        stream.write(data)
        stream.truncate()
        os.fsync(stream.fileno())


def _require_content(target: Path, expected: bytes | None) -> None:
    if expected is not None and target.read_bytes() != expected:
        raise OSError(errno.EAGAIN, "it was edited meanwhile")
