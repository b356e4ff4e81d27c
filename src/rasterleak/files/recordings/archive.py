"""The members of a tar archive, read where they lie. Nothing is ever unpacked."""

from __future__ import annotations

import io
import tarfile
from pathlib import Path, PurePosixPath

from rasterleak.errors import InputError
from rasterleak.files.recordings.binary import Region
from rasterleak.files.recordings.limits import MAX_ARCHIVE_MEMBERS, MAX_METADATA_BYTES


class _Headers(io.FileIO):
    """A file that gives `tarfile` only so much: a long name's header may claim any size."""

    allowance = MAX_METADATA_BYTES

    def read(self, size: int | None = -1, /) -> bytes:
        self.allowance -= size or 0
        if size is None or size < 0 or self.allowance < 0:
            raise tarfile.TarError(f"headers over the limit of {MAX_METADATA_BYTES >> 20} MiB")
        return super().read(size)


def members(path: Path) -> dict[PurePosixPath, Region]:
    """The plain files in an archive; links are left out. A cut archive gives what remains."""
    found: dict[PurePosixPath, Region] = {}
    try:
        with _Headers(path) as file, tarfile.open(fileobj=file, mode="r:") as archive:
            for index, member in enumerate(archive):
                if index == MAX_ARCHIVE_MEMBERS:
                    raise InputError(path, f"it has over {MAX_ARCHIVE_MEMBERS} members, the limit.")
                rest = Region.of(path, member.offset_data)
                if member.isreg() and not member.issparse():
                    found[PurePosixPath(member.name)] = rest.first(member.size)
                if rest.size < member.size + -member.size % tarfile.BLOCKSIZE:
                    break
    except (tarfile.TarError, ValueError, OverflowError, RecursionError) as error:
        raise InputError(
            path, f"not a sound tar archive ({error}). If it is compressed, unpack it first."
        ) from error
    # macOS packs a "._NAME" of its own beside each file.
    return {name: region for name, region in found.items() if not name.name.startswith("._")}
