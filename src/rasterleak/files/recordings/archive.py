"""The members of a tar archive, read where they lie. Nothing is ever unpacked."""

from __future__ import annotations

import io
import tarfile
from pathlib import Path, PurePosixPath

from rasterleak.errors import InputError
from rasterleak.files.recordings.limits import MAX_MEMBERS, MAX_METADATA_BYTES
from rasterleak.files.recordings.storage import Region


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
    whole = Region.of(path)
    try:
        with _Headers(path) as file, tarfile.open(fileobj=file, mode="r:") as archive:
            for index, member in enumerate(archive):
                if index == MAX_MEMBERS:
                    raise InputError(path, f"it has over {MAX_MEMBERS} members, the limit.")
                if member.size < 0:
                    raise tarfile.TarError("a member has a negative size")
                rest = whole.part(member.offset_data)
                if member.isreg() and not member.issparse():
                    found[PurePosixPath(member.name)] = rest.part(0, member.size)
                if rest.size < member.size + -member.size % tarfile.BLOCKSIZE:
                    break
    except (tarfile.TarError, ValueError, OverflowError, IndexError, RecursionError) as error:
        raise InputError(
            path, f"not a sound tar archive ({error}). If it is compressed, unpack it first."
        ) from error
    # macOS packs a "._NAME" of its own beside each file.
    return {name: region for name, region in found.items() if not name.name.startswith("._")}
