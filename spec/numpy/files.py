"""NumPy's side of the file specs.

usage: files.py write|damage|mix|compare FOLDER

write: good files in each of NumPy's forms, and expected.lua, which says what they hold.
damage: files that must be refused.
mix: files with strings and stray members.
compare: checks that each NAME.ours.npy or .npz holds what NAME.npy or .npz does.
"""

import io
import os
import struct
import sys
import zipfile
from pathlib import Path

import numpy as np

DTYPES = ["bool"] + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES += ["float16", "float32", "float64"]


def sample(dtype, shape=(2, 3, 4)):
    """Random bits, so that NaN payloads and extreme values come too."""
    random, dtype = np.random.default_rng(7), np.dtype(dtype)
    count = int(np.prod(shape)) * dtype.itemsize
    data = random.integers(0, 2 if dtype == bool else 256, count, np.uint8)
    return data.view(dtype).reshape(shape)


def npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def npz(save, arrays):
    file = io.BytesIO()
    save(file, **arrays)
    return file.getvalue()


def plain(array):
    return array.astype(array.dtype.newbyteorder("<")).tobytes("C")


def lua(value):
    if isinstance(value, bytes):
        return '"' + "".join(f"\\{byte}" for byte in value) + '"'
    if isinstance(value, dict):
        return "{" + ",".join(f"[{lua(k.encode())}]={lua(v)}" for k, v in value.items()) + "}"
    shape = ",".join(map(str, value.shape))
    return f'{{dtype="{value.dtype.name}",shape={{{shape}}},bytes={lua(plain(value))}}}'


def good_files():
    for dtype in DTYPES:
        yield f"{dtype}.npy", npy(sample(dtype))
        yield f"{dtype}_big_endian.npy", npy(sample(np.dtype(dtype).newbyteorder(">")))
    for dtype in ("<c8", ">c8", "<c16", ">c16"):
        waves = (sample("float32") + 1j * np.arange(4)).astype(dtype)
        yield f"complex_{dtype.replace('<', '').replace('>', 'big_')}.npy", npy(waves)
    for version in (1, 2, 3):
        yield f"version_{version}.npy", npy(sample("int16"), (version, 0))
    yield "fortran.npy", npy(np.asfortranarray(sample("float64")))
    yield "fortran_big_endian.npy", npy(np.asfortranarray(sample(">f8")))
    for shape in [(), (0,), (3, 0, 2), (5,), (1, 2) * 4]:
        yield f"shape_{'x'.join(map(str, shape))}.npy", npy(sample("float32", shape))
    arrays = {dtype: sample(dtype) for dtype in DTYPES}
    arrays |= {"café 数": sample(">i4", ()), "a/b.c": sample("int8", (0,))}
    arrays["fortran"] = np.asfortranarray(sample("float64"))
    yield "stored é.npz", npz(np.savez, arrays)
    yield "deflated.npz", npz(np.savez_compressed, arrays)
    yield "nothing.npz", npz(np.savez, {})
    zipfile.ZIP64_LIMIT = 1  # every size and offset then takes its 64-bit form
    wide = npz(np.savez, arrays)
    assert b"PK\x06\x06" in wide
    yield "zip64.npz", wide


def write():
    expected = {}
    for name, data in good_files():
        Path(name).write_bytes(data)
        loaded = np.load(name)
        expected[name] = dict(loaded) if name.endswith(".npz") else loaded
    Path("expected.lua").write_text("return " + lua(expected))


def archive(data, method=zipfile.ZIP_STORED, copies=1, **lies):
    """One member, a.npy, whose entry in the list of members may lie or be repeated."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", method) as writer:
        writer.writestr("a.npy", data)
        for field, value in lies.items():
            setattr(writer.filelist[0], field, value)
        writer.filelist *= copies
    return file.getvalue()


def damaged_files():
    deflate, good = zipfile.ZIP_DEFLATED, npy(sample("uint8", (1000,)))
    boastful = good.replace(b"(1000,), }    ", b"(90000000,), }")
    yield "object.npy", npy(np.array([{}, None]))
    yield "record.npy", npy(np.zeros(2, "i4,f4"))
    yield "datetime.npy", npy(np.zeros(2, "M8[s]"))
    yield "boastful_header.npz", archive(boastful, deflate)
    yield "boastful_deflated.npz", archive(boastful, deflate, file_size=90000128)
    yield "boastful_stored.npz", archive(boastful, file_size=90000128)
    yield (
        "boastful_sizes.npz",
        archive(boastful, file_size=90000128, compress_size=90000128),
    )
    yield "modest.npz", archive(good + bytes(50), deflate, file_size=len(good))
    yield "overlapping.npz", archive(good, copies=5)
    yield "checksum_stored.npz", archive(good, CRC=1)
    yield "checksum_deflated.npz", archive(good, deflate, CRC=1)
    yield "encrypted.npz", archive(good, flag_bits=1)
    yield "bzip2.npz", archive(good, compress_type=zipfile.ZIP_BZIP2)
    yield "text.npz", archive(b"some notes on the data")
    yield "cut.npz", archive(good)[:-30]
    yield "long_header.npy", b"\x93NUMPY\x02\x00" + struct.pack("<I", 2**32 - 1)


def damage():
    for name, data in damaged_files():
        Path(name).write_bytes(data)


def mix():
    """An archive with more than numbers in it, zipped as a Mac would."""
    labels = np.asfortranarray([["a", "bc"], ["数", ""]], ">U3")
    np.savez("mixed", w=np.ones(2), title="café", raw=b"\xff", labels=labels, meta={"a": 1})
    with zipfile.ZipFile("mixed.npz", "a") as writer:
        writer.writestr("__MACOSX/._w.npy", b"\0\5\26\7")
        writer.writestr("README.md", "notes")
    np.save("word", "text")


def same(theirs, ours):
    return (theirs.dtype.name, theirs.shape, plain(theirs)) == (
        ours.dtype.name,
        ours.shape,
        plain(ours),
    )


def compare():
    paths = list(Path().glob("*.ours.*"))
    for path in paths:
        theirs, ours = np.load(path.name.replace(".ours", "")), np.load(path)
        if path.suffix == ".npy":
            theirs, ours = {"": theirs}, {"": ours}
        assert sorted(theirs) == sorted(ours), path
        assert all(same(theirs[name], ours[name]) for name in theirs), path
    print(len(paths))


if __name__ == "__main__":
    os.chdir(sys.argv[2])
    {"write": write, "damage": damage, "mix": mix, "compare": compare}[sys.argv[1]]()
