"""How much a file may ask of its reader."""

MAX_CHANNELS = 256
MAX_MEMBERS = 1000
"""Files in an archive, chunks in a WAV file or variables in a MAT file."""
MAX_METADATA_BYTES = 16 << 20
"""A SigMF or XML description, or the headers of an archive."""
MAX_XML_TAGS = 200_000
MAX_HEADER_BYTES = 1 << 20
"""What is studied of a table to find its numbers."""
MAX_HEADER_LINES = 1000
MAX_LINE_CHARACTERS = 16384
MAX_CHUNK_BYTES = 256 << 20
"""What must be decompressed to reach one sample of an HDF5 file."""
MIN_SAMPLE_RATE_HZ = 1e-9
