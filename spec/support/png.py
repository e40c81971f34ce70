"""A second opinion on PNG, written from the format's rules with zlib alone.

usage: png.py write FOLDER | read FILE

write: pictures of kinds that gpulua does not make, good and bad.
read: prints a file's colour type, then its samples.
"""

import struct
import sys
import zlib
from pathlib import Path

CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}
# Each pass of an interlaced picture: its first row and column, and their steps.
PASSES = [
    (0, 0, 8, 8),
    (0, 4, 8, 8),
    (4, 0, 8, 4),
    (0, 2, 4, 4),
    (2, 0, 4, 2),
    (0, 1, 2, 2),
]
PASSES += [(1, 0, 2, 1)]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(height, width, rows, depth=8, color=0, interlace=0, extra=b""):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color, 0, 0, interlace))
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + bytes(row) for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND", b"")


def interlaced(height, width):
    """Its samples count from 0."""
    rows = [
        [y * width + x for x in range(left, width, across)]
        for top, left, down, across in PASSES
        for y in range(top, height, down)
    ]
    return png(height, width, filter(None, rows), interlace=1)


def write(folder):
    palette = chunk(b"PLTE", bytes([1, 2, 3, 4, 5, 6]))
    pictures = {
        "one_bit": png(1, 3, [[0b10100000]], depth=1),
        "sixteen_bits": png(1, 2, [[0xFF, 0xFF, 0x80, 0x80]], depth=16),
        "palette": png(1, 2, [[1, 0]], color=3, extra=palette),
        "transparent": png(1, 2, [[1, 0]], color=3, extra=palette + chunk(b"tRNS", b"\x07")),
        "bad_profile": png(1, 1, [[9]], extra=chunk(b"iCCP", b"x") + chunk(b"gAMA", bytes(4))),
        "interlaced_11x13": interlaced(11, 13),
        "interlaced_3x1": interlaced(3, 1),
        "boastful": png(30000, 30000, [bytes(30000)]),
        "too_wide": png(1, 2**31 - 1, [[0]]),
    }
    for name, data in pictures.items():
        Path(folder, name).write_bytes(data)


def predict(kind, left, up, corner):
    nearest = min((left, up, corner), key=lambda near: abs(left + up - corner - near))
    return (0, left, up, (left + up) // 2, nearest)[kind]


def read(path):
    data, chunks = Path(path).read_bytes()[8:], {}
    while data:
        length, kind = struct.unpack_from(">I4s", data)
        body = data[8 : 8 + length]
        assert data.startswith(chunk(kind, body))
        chunks[kind], data = chunks.get(kind, b"") + body, data[12 + length :]
    width, height, _, color = struct.unpack_from(">IIBB", chunks[b"IHDR"])
    step, filtered = CHANNELS[color], iter(zlib.decompress(chunks[b"IDAT"]))
    above, samples = [0] * (width + 1) * step, []
    for _ in range(height):
        kind, row = next(filtered), [0] * step
        for x in range(width * step):
            row.append((next(filtered) + predict(kind, row[x], above[x + step], above[x])) % 256)
        above = row
        samples += row[step:]
    print(color, *samples)


if __name__ == "__main__":
    {"write": write, "read": read}[sys.argv[1]](sys.argv[2])
