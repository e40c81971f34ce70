"""One token of GPT-2 (124 million random weights, float32), as examples/gpt2/model.lua makes it."""

import math
from functools import partial

from inputs import Input
from row import Row

HEAD_WIDTH = 64


def shapes(sizes):
    """Every weight's name and shape, in the order in which they lie in the input."""
    width = sizes["width"]
    parts = {"ln_1": (), "attn.c_attn": (width, 3 * width), "attn.c_proj": (width, width)}
    parts |= {"ln_2": (), "mlp.c_fc": (width, 4 * width), "mlp.c_proj": (4 * width, width)}
    parts = {f"h.{n}.{name}": parts[name] for n in range(sizes["layers"]) for name in parts}
    yield "wte.weight", (sizes["words"], width)
    yield "wpe.weight", (sizes["context"], width)
    for name, shape in (parts | {"ln_f": ()}).items():
        yield f"{name}.weight", shape or (width,)
        yield f"{name}.bias", shape[1:] or (width,)


def rows(side):
    sizes = {"layers": 12, "width": 768, "words": 50257, "context": 256}
    if side < 8192:
        sizes = {"layers": 1, "width": 128, "words": 200, "context": 32}
    layout = list(shapes(sizes))
    weights = Input(7, (sum(math.prod(shape) for _, shape in layout),))
    # Later tokens have more to attend to, so a batch goes once through the context.
    row = partial(Row, "GPT-2", arguments=(weights, layout), peers=("jax.jit",),
                  calls=sizes["context"], tolerance=2e-3)  # fmt: skip
    return [
        row("token", "One token, context of 256; our attention is a Lua kernel", target=1.0),
        row("captured_token", "The same, captured", target=0.5, peer_row="token"),
    ]


def cut(flat, layout):
    weights, at = {}, 0
    for name, shape in layout:
        centred = 0.07 * (flat[at : at + math.prod(shape)].reshape(shape) - 1)
        weights[name] = centred + ("ln_" in name and name.endswith("weight"))
        at += math.prod(shape)
    context, width = weights["wpe.weight"].shape
    return weights, (sum(name.endswith("ln_1.bias") for name in weights), context, 2 * width)


def predict(xp, weights, caches, token, position, write):
    def normalise(x, name):
        centred = x - x.mean()
        scaled = centred / xp.sqrt((centred * centred).mean() + 1e-5)
        return scaled * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def dense(x, name):
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    x = weights["wte.weight"][token] + weights["wpe.weight"][position]
    written = []
    for n, cache in enumerate(caches):
        projected = dense(normalise(x, f"h.{n}.ln_1"), f"h.{n}.attn.c_attn")
        written.append(write(cache, position, projected[len(x) :]))
        keys, values = written[-1].reshape(len(cache), 2, -1, HEAD_WIDTH).transpose(1, 2, 0, 3)
        scores = (keys * projected[: len(x)].reshape(-1, 1, HEAD_WIDTH)).sum(2) / HEAD_WIDTH**0.5
        scores = xp.where(xp.arange(len(cache)) > position, -math.inf, scores)
        e = xp.exp(scores - scores.max(1, keepdims=True))
        mixed = ((e / e.sum(1, keepdims=True))[:, :, None] * values).sum(1)
        x = x + dense(mixed.reshape(-1), f"h.{n}.attn.c_proj")
        u = dense(normalise(x, f"h.{n}.ln_2"), f"h.{n}.mlp.c_fc")
        u = 0.5 * u * (1 + xp.tanh(math.sqrt(2 / math.pi) * (u + 0.044715 * u * u * u)))
        x = x + dense(u, f"h.{n}.mlp.c_proj")
    return weights["wte.weight"] @ normalise(x, "ln_f"), written


def token_numpy(library, flat, layout):
    def write(cache, position, row):
        cache[position] = row
        return cache

    weights, shape = cut(flat, layout)
    return predict(library.xp, weights, library.xp.zeros(shape, "float32"), 7, 5, write)[0]


def prepare_token_jax(library, flat, layout):
    import jax

    xp = library.xp
    weights, (layers, *shape) = cut(flat, layout)

    @partial(jax.jit, donate_argnums=1)
    def advance(weights, caches, token, position):
        scores, caches = predict(
            xp, weights, caches, token, position, lambda cache, at, row: cache.at[at].set(row)
        )
        return scores, caches, scores.argmax(), (position + 1) % shape[0]

    state = [[xp.zeros(shape) for _ in range(layers)], xp.int32(7), xp.int32(5)]

    def step():
        scores, *state[:] = advance(weights, *state)
        return scores

    return step, None
