"""Times PyTorch, torch.compile, CuPy and JAX on the f32 items in the file that the first argument names.

It prints their versions, and then each of the other arguments that it knows as a reduction, with the
microseconds of a call in each, between tabs. A sum by keys has PyTorch's two modes instead.
"""

import os
import re
import statistics
import sys
import time

# JAX would take most of the GPU's memory for itself.
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import cupy
import cupyx.scipy.special
import jax
import numpy
import torch
from rows import axis_row

ROUNDS = 5
ROUND_SECONDS = 0.02
SLOW_SECONDS = 0.1
KEYED_ITEMS = 1 << 26


def microseconds(call):
    """The median wall time of a call, in batches long enough to hide the cost of queueing."""

    def each_of(calls):
        start = time.perf_counter()
        jax.block_until_ready([call() for _ in range(calls)])
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    each_of(1)
    once = each_of(1)
    if once > SLOW_SECONDS:
        return 1e6 * once
    calls = max(1, round(ROUND_SECONDS / once))
    return 1e6 * statistics.median(each_of(calls) for _ in range(ROUNDS))


def in_all(function):
    """The same code for PyTorch, CuPy and JAX, each as the module `m`."""
    return [lambda x, m=m: function(m, x) for m in (torch, cupy, jax.numpy)]


def top(k):
    def by_cupy(x):
        indices = cupy.argpartition(x, len(x) - k)[-k:]
        return x[indices], indices

    return [lambda x: torch.topk(x, k), by_cupy, lambda x: jax.lax.top_k(x, k)]


def with_mean(histogram):
    return lambda x: (histogram(x), x.mean())


HISTOGRAMS = [
    lambda x: torch.histc(x, 256, -1, 1),
    lambda x: cupy.histogram(x, 256, (-1, 1)),
    lambda x: jax.numpy.histogram(x, 256, (-1, 1)),
]

REDUCTIONS = {
    "sum f32": in_all(lambda m, x: m.sum(x)),
    "argmax f32": in_all(lambda m, x: m.argmax(x)),
    "variance f32": in_all(lambda m, x: m.var(x)),
    "L2 norm f32": in_all(lambda m, x: m.linalg.norm(x)),
    "min, max, mean, variance, argmax": in_all(
        lambda m, x: (m.min(x), m.max(x), m.mean(x), m.var(x), m.argmax(x))
    ),
    "logsumexp f32": [
        lambda x: torch.logsumexp(x, 0),
        cupyx.scipy.special.logsumexp,
        jax.nn.logsumexp,
    ],
    "top 8": top(8),
    "top 100": top(100),
    "histogram, 256 bins": HISTOGRAMS,
    "histogram and mean": [with_mean(histogram) for histogram in HISTOGRAMS],
}


def by_keys(items, count):
    items = items[:KEYED_ITEMS]
    keys = torch.randint(count, items.shape, dtype=torch.int32, device="cuda")
    for is_deterministic in (False, True):
        torch.use_deterministic_algorithms(is_deterministic)
        yield microseconds(lambda: items.new_zeros(count).index_add_(0, keys, items))
    torch.use_deterministic_algorithms(False)


def main():
    print(f"PyTorch {torch.__version__}, CuPy {cupy.__version__}, JAX {jax.__version__}")
    in_torch = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.float32)).cuda()
    in_cupy, in_jax = cupy.from_dlpack(in_torch), jax.numpy.from_dlpack(in_torch)
    for name in sys.argv[2:]:
        if keyed := re.fullmatch(r"sum by (\d+) keys", name):
            print(name, *by_keys(in_torch, int(keyed[1])), sep="\t")
        along = axis_row(name)
        if not along and name not in REDUCTIONS:
            continue
        by_torch, by_cupy, by_jax = in_all(along) if along else REDUCTIONS[name]
        torch.compiler.reset()
        compiled, jitted = torch.compile(by_torch, dynamic=False), jax.jit(by_jax)
        calls = [
            lambda: by_torch(in_torch),
            lambda: compiled(in_torch),
            lambda: by_cupy(in_cupy),
            lambda: jitted(in_jax),
        ]
        print(name, *map(microseconds, calls), sep="\t")


main()
