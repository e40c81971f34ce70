"""Has NumPy write small files: seeds.py FOLDER [archives]"""

import sys
import zipfile
from pathlib import Path

import numpy as np

folder = Path(sys.argv[1])
arrays = {
    "plain": np.arange(6, dtype="<f4").reshape(2, 3),
    "turned": np.asfortranarray(np.arange(30, dtype=">i2").reshape(5, 3, 2)),
    "truths": np.array([True, False, True]),
    "scalar": np.array(1.5, dtype=">f8"),
    "empty": np.zeros((0, 4), dtype="u1"),
}
for number, (name, array) in enumerate(arrays.items()):
    with open(folder / f"{name}.npy", "wb") as file:
        np.lib.format.write_array(file, array, version=(1 + number % 3, 0))

if sys.argv[2:]:
    np.savez(folder / "stored.npz", a=arrays["plain"], b=arrays["truths"])
    np.savez_compressed(folder / "deflated.npz", a=arrays["turned"], b=arrays["scalar"])
    zipfile.ZIP64_LIMIT = 0
    with zipfile.ZipFile(folder / "zip64.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(folder, "folder")
        archive.write(folder / "plain.npy", "folder/é")
