"""A PyTorch tensor and a CuPy array go into a Lua script, and come back at the same address.

    LUA_CPATH='build/?.so' python3 examples/python/share.py

With no GPU, NumPy takes the place of both.
"""

from gpulua_host import Host

SCRIPT = """
local gpu = require "gpulua"
return function(x, y)
  y:assign(2 * x + gpu.sqrt(y) - 1)
  return x, y
end
"""

host = Host()
if host.gpu.device().id == "cpu":
    import numpy

    first = second = numpy
    x = numpy.arange(1 << 20, dtype=numpy.float32)
else:
    import cupy as second
    import torch as first

    x = first.arange(1 << 20, dtype=first.float32, device="cuda")
y = second.full(1 << 20, 9, dtype=second.float32)


def address(array):
    interface = getattr(array, "__cuda_array_interface__", None) or array.__array_interface__
    return interface["data"][0]


step = host.lua.execute(SCRIPT)
before = host.gpu.stats().launches
x_in_lua, y_in_lua = step(host.lend(x, fuse=True), host.lend(y, fuse=True))
launches = host.gpu.stats().launches - before
x_again = first.from_dlpack(host.offer(x_in_lua))
y_again = second.from_dlpack(host.offer(y_in_lua))

for library, given, returned in (first, x, x_again), (second, y, y_again):
    print(
        f"{library.__name__}: went in at {address(given):#x}, came back at {address(returned):#x}"
    )
    assert address(given) == address(returned)
print(f"y[:3] = {y[:3].tolist()}, after {launches} launch")
assert y[:3].tolist() == [2, 4, 6] and launches == 1
