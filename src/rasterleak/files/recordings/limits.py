"""How much a file may ask of its reader."""

MAX_CHANNELS = 256
MAX_ARCHIVE_MEMBERS = 1000
MAX_METADATA_BYTES = 16 << 20
"""A SigMF or XML description, or one header of an archive."""
MAX_HEADER_BYTES = 1 << 20
"""What stands above a table's numbers."""
