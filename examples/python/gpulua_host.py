"""Runs Lua with gpulua inside Python, and passes arrays both ways through DLPack, with no copy.

Needs `pip install lupa`, and gpulua.so on LUA_CPATH.
"""

import ctypes

import lupa

with lupa.allow_lua_module_loading():
    from lupa import lua54

CPU, CUDA, CUDA_MANAGED = 1, 2, 13  # DLPack's device types
DEFAULT_STREAM = 1  # DLPack's name for it; gpulua orders its work with this one by default
FRESH, USED = b"dltensor_versioned", b"used_dltensor_versioned"


def declare(library, name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, library))


address, text, api = ctypes.c_void_p, ctypes.c_char_p, ctypes.pythonapi
new_capsule = declare(api, "PyCapsule_New", ctypes.py_object, address, text, address)
capsule_pointer = declare(api, "PyCapsule_GetPointer", address, ctypes.py_object, text)
is_named = declare(api, "PyCapsule_IsValid", ctypes.c_int, ctypes.py_object, text)
rename_capsule = declare(api, "PyCapsule_SetName", ctypes.c_int, ctypes.py_object, text)
lua_library = ctypes.CDLL(lua54.__file__)
push_pointer = declare(lua_library, "lua_pushlightuserdata", None, address, address)
set_global = declare(lua_library, "lua_setglobal", None, address, text)


class TensorHead(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32 * 2),
        ("manager", address),
        ("deleter", ctypes.PYFUNCTYPE(None, address)),
    )


class Host:
    def __init__(self):
        self.lua = lua54.LuaRuntime()
        # A generational collector finds dead temporaries at once.
        self.gpu = self.lua.execute("collectgarbage 'generational' return (require 'gpulua')")
        self._format = self.lua.eval("string.format")
        self._state = int(self.lua.eval("string.format('%p', (coroutine.running()))"), 16)

    def _address(self, value):
        return int(self._format("%p", value), 16)

    def _pointer(self, number):
        """lupa has no way of its own to make a light userdata."""
        push_pointer(self._state, number)
        set_global(self._state, b"gpulua_pointer")
        return self.lua.execute("local p = gpulua_pointer gpulua_pointer = nil return p")

    def lend(self, tensor, fuse=False):
        """A Lua array over the tensor. With `fuse`, call `gpu.flush()` before you write to it."""
        stream = DEFAULT_STREAM if tensor.__dlpack_device__()[0] in (CUDA, CUDA_MANAGED) else None
        capsule = tensor.__dlpack__(max_version=(1, 0), stream=stream)
        pointer = self._pointer(capsule_pointer(capsule, FRESH))
        array = self.gpu.fromdlpack(pointer, self.lua.table(fuse=fuse))
        rename_capsule(capsule, USED)  # the array owns the tensor now
        return array

    def offer(self, array, fuse=False):
        """Something for `torch.from_dlpack`, `cupy.from_dlpack` or `numpy.from_dlpack` to take."""
        return Offer(self, array, fuse)


class Offer:
    def __init__(self, host, array, fuse):
        self.host, self.array, self.fuse = host, array, fuse
        self.capsules = []

    def __del__(self):
        """A library renames the capsule that it takes. What it refused is still ours to free."""
        for capsule in self.capsules:
            if is_named(capsule, FRESH):
                tensor = capsule_pointer(capsule, FRESH)
                rename_capsule(capsule, USED)
                TensorHead.from_address(tensor).deleter(tensor)

    def __dlpack_device__(self):
        kind, _, ordinal = self.array.device.partition(":")
        return (CPU, 0) if kind == "cpu" else (CUDA, int(ordinal))

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        if not max_version or max_version[0] < 1:
            raise BufferError("gpulua exports DLPack 1; update the library that asks")
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("copy or move the array in Lua first")
        options = self.host.lua.table(fuse=self.fuse)
        if stream and stream > 0:
            options.stream = self.host._pointer(stream)
        tensor = self.array.todlpack(self.array, options)
        self.capsules.append(new_capsule(self.host._address(tensor), FRESH, None))
        return self.capsules[-1]
