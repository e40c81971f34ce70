"""NumPy's side of the whole example programs.

usage: programs.py gpt2 FOLDER | fluid SIDE PICTURES

gpt2: writes a small random model and its merges, and prints what it makes of "the hat".
fluid: prints the percentage of its energy that examples/spectral_fluid.lua should keep.
"""

import json
import struct
import sys
from pathlib import Path

import numpy as np

MERGES = ["t h", "th e", "a t", "Ġ h", "Ġh at"]
WIDTH, LAYERS, COUNT = 128, 2, 70  # more tokens than one block of the attention takes


def random_weights():
    shapes = {"wte.weight": (256 + len(MERGES) + 1, WIDTH), "wpe.weight": (80, WIDTH)}
    parts = {"ln_1": (), "attn.c_attn": (1, 3), "attn.c_proj": (1, 1)}
    parts |= {"ln_2": (), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1)}
    parts = {f"h.{n}.{name}": parts[name] for n in range(LAYERS) for name in parts} | {"ln_f": ()}
    for name, factors in parts.items():
        shape = tuple(WIDTH * factor for factor in factors or (1,))
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[-1:]}
    random = np.random.default_rng(1)
    return {
        name: random.normal("ln_" in name and "weight" in name, 0.15, shape).astype("float32")
        for name, shape in shapes.items()
    }


def save(path, weights):
    header, at = {}, 0
    for name, array in weights.items():
        place = [at, at + array.nbytes]
        header[name], at = {"dtype": "F32", "shape": array.shape, "data_offsets": place}, place[1]
    text = json.dumps(header).encode()
    data = b"".join(array.tobytes() for array in weights.values())
    path.write_bytes(struct.pack("<Q", len(text)) + text + data)


def next_token(weights, tokens):
    """The whole sequence at once, with no cache."""

    def normalise(x, name):
        scaled = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def dense(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    count = len(tokens)
    x = weights["wte.weight"][tokens].astype(float) + weights["wpe.weight"][:count]
    for layer in (f"h.{n}" for n in range(LAYERS)):
        projected = dense(normalise(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        q, k, v = projected.reshape(count, 3, -1, 64).transpose(1, 2, 0, 3)
        e = np.tril(np.exp(q @ k.mT / 8))
        mixed = (e / e.sum(2, keepdims=True) @ v).transpose(1, 0, 2).reshape(count, -1)
        x = x + dense(mixed, f"{layer}.attn.c_proj")
        u = dense(normalise(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        u = u / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (u + 0.044715 * u**3)))
        x = x + dense(u, f"{layer}.mlp.c_proj")
    return int((weights["wte.weight"] @ normalise(x, "ln_f")[-1]).argmax())


def gpt2(folder):
    weights, tokens = random_weights(), [257, 260]
    save(Path(folder, "model.safetensors"), weights)
    Path(folder, "merges.txt").write_text("\n".join(["#version: 0.2", *MERGES]), "utf-8")
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    texts = [bytes([byte]) for byte in printable + sorted(set(range(256)) - set(printable))]
    texts += [b"th", b"the", b"at", b" h", b" hat", b"<|endoftext|>"]
    for _ in range(COUNT):
        tokens.append(next_token(weights, tokens))
    assert len(set(tokens)) > 4
    sys.stdout.buffer.write(b"".join(texts[token] for token in tokens) + b"\n")


def fluid(side, pictures):
    side, steps = int(side), int(side) // 3
    kx, ky = np.fft.rfftfreq(side) * side, np.fft.fftfreq(side)[:, None] * side
    k2 = kx**2 + ky**2
    inverse = np.divide(1, k2, out=np.zeros_like(k2), where=k2 > 0)
    kept = (abs(kx) < side / 3) & (abs(ky) < side / 3)

    def velocity(spin):
        return np.fft.irfft2(1j * ky * spin * inverse), np.fft.irfft2(-1j * kx * spin * inverse)

    def change(spin):
        u, v = velocity(spin)
        carried = u * np.fft.irfft2(1j * kx * spin) + v * np.fft.irfft2(1j * ky * spin)
        return (-np.fft.rfft2(carried) * kept - 0.1 / side * k2 * spin) / steps

    x = np.arange(side) * 2 * np.pi / side
    upper, lower = (5 / np.cosh(5 * (x[:, None] - at * np.pi)) ** 2 for at in (1.5, 0.5))
    start = spin = np.fft.rfft2(upper - lower + 0.05 * np.cos(x)) * kept
    for _ in range(steps * int(pictures)):
        a = change(spin)
        b = change(spin + a / 2)
        c = change(spin + b / 2)
        spin = spin + (a + 2 * b + 2 * c + change(spin + c)) / 6
    print(100 * np.square(velocity(spin)).sum() / np.square(velocity(start)).sum())


if __name__ == "__main__":
    {"gpt2": gpt2, "fluid": fluid}[sys.argv[1]](*sys.argv[2:])
