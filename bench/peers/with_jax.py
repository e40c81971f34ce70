"""JAX, with every workload under `jax.jit`."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np

from peers.library import Library


class Jax(Library):
    xp = jnp
    dialects = ("jax",)
    erf = staticmethod(jax.lax.erf)

    def versions(self):
        return {"jax": jax.__version__}

    def compile(self, function):
        return jax.jit(function)

    def compiled_call(self, workload, arguments):
        # JAX's loops are fastest when it knows their counts.
        counts = [at for at, each in enumerate(arguments) if isinstance(each, int)]
        return partial(jax.jit(workload, static_argnums=counts), *arguments)

    def to_device(self, values):
        return jax.device_put(values)

    def wait(self, result):
        # JAX has no wait for the whole device, but its work runs in order on one stream.
        jax.block_until_ready(result)

    def take(self, vector, indices):
        return np.asarray(vector)[indices]

    def sort(self, a):
        return jnp.sort(a, stable=False)

    def prepare_upload(self, host):
        return partial(jax.device_put, host), None

    def prepare_rand(self, size):
        draw = jax.jit(lambda key: jax.random.uniform(key, (size,)))
        return partial(draw, jax.random.key(0)), None
