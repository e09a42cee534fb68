"""Usage: with_cupy.py LIBRACES [PATTERN [N]...] runs bench_gpu's races, with CuPy as one more peer."""

import ctypes
import functools
import sys

import cupy

WORDS = {16: cupy.complex128, 8: cupy.int64, 4: cupy.int32}


@functools.lru_cache(maxsize=1)
def views(address, n, size, key):
    """The records as rows of their widest words, and each member of their key."""
    cupy.get_default_memory_pool().free_all_blocks()
    memory = cupy.cuda.MemoryPointer(cupy.cuda.UnownedMemory(address, n * size, None), 0)
    word = next(width for width in WORDS if size % width == 0)
    fields = key.decode().split()
    members = [cupy.ndarray(n, kind, memory + int(offset), (size,)) for kind, offset in zip(fields[::2], fields[1::2])]
    return cupy.ndarray((n, size // word), WORDS[word], memory), members


@ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64, ctypes.c_int, ctypes.c_char_p)
def sort(address, n, size, key):
    rows, members = views(address, n, size, key)
    # One 64-bit key is quicker than lexsort.
    keys = members[0] if len(members) == 1 else members[0].astype(cupy.int64) << 32 | members[1]
    cupy.copyto(rows, rows.take(cupy.argsort(keys), axis=0))


races = ctypes.CDLL(sys.argv[1])
ctypes.c_void_p.in_dll(races, "cupy_sort").value = ctypes.cast(sort, ctypes.c_void_p).value
arguments = [argument.encode() for argument in sys.argv[1:]]
sys.exit(races.run_races(len(arguments), (ctypes.c_char_p * len(arguments))(*arguments)))
