"""Times PyTorch on a GPU, on the items in the file that the first argument names.

Each other argument is a case, such as `sum of f32, rows 64`. The script prints its version, and then each case with its
microseconds after a tab, or with `nan` if PyTorch has no such operation.
"""

import re
import statistics
import sys
import time

import numpy
import torch

ROUNDS, CALLS, UNIT = 5, 3, 4096
TYPES = {"u8": torch.uint8, "i32": torch.int32, "f16": torch.float16, "f32": torch.float32, "f64": torch.float64}


def wide(x):
    """The type that our sums of these items have."""
    return torch.float32 if x.dtype == torch.float16 else None


ALONG = {
    "sum": lambda x, axes: x.sum(axes, dtype=wide(x)),
    "max": lambda x, axes: x.amax(axes),
    "mean": lambda x, axes: x.mean(axes),
    "variance": lambda x, axes: x.var(axes, correction=0),
    "logsumexp": lambda x, axes: x.logsumexp(axes),
    "argmax": lambda x, axes: x.flatten(axes[0], axes[-1]).argmax(axes[0]),
    "top 4": lambda x, axes: x.flatten(axes[0], axes[-1]).topk(4, axes[0]),
}


def call_of(operation, x, layout, size):
    """The call for a case, or None."""
    rest = x.shape[1:]
    views = {
        "whole": lambda: (x, (0,)),
        "transposed": lambda: (x.view(-1, size, *rest).transpose(0, 1), (0, 1)),
        "rows": lambda: (x.view(-1, size, *rest), (1,)),
        "columns": lambda: (x.view(-1, size, *rest), (0,)),
        "channels": lambda: (x.view(-1, 32, 32, 4, *rest).movedim(3, 1), (2, 3)),
    }
    if layout in views and operation in ALONG:
        view, axes = views[layout]()
        return lambda: ALONG[operation](view, axes)
    if layout == "whole" and operation == "histogram":
        return (lambda: x.bincount(minlength=256)) if x.dtype == torch.uint8 else (lambda: x.histc(64, -1, 1))
    if layout == "whole" and operation == "scatter matrix":
        return lambda: x.T @ x
    if layout == "segments" and operation in ("sum", "max", "mean") and x.is_floating_point():
        offsets = torch.cat([torch.arange(0, len(x), size), torch.tensor([len(x)])]).cuda()
        return lambda: torch.segment_reduce(x, operation, offsets=offsets, unsafe=True)
    if layout == "keys" and operation == "sum" and x.dtype not in (torch.uint8, torch.float16):
        keys = torch.randint(size, (len(x),), dtype=torch.int32, device="cuda")
        return lambda: x.new_zeros(size, *rest).index_add_(0, keys, x)
    return None


def microseconds(call, calls):
    """The wall time of each of some calls in a row."""
    start = time.perf_counter()
    for _ in range(calls):
        call()
    torch.cuda.synchronize()
    return 1e6 * (time.perf_counter() - start) / calls


print(f"PyTorch {torch.__version__}")
noise = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.uint8)).cuda()
for name in sys.argv[2:]:
    operation, scalar, width, layout, size = re.fullmatch(r"(.+) of \[?(\w+)(?:; (\d+)\])?, (\w+) ?(\d*)", name).groups()
    call = None
    if scalar in TYPES:
        items, each = noise.view(TYPES[scalar]), int(width or 1)
        items = items[: len(items) // each // UNIT * UNIT * each]
        call = call_of(operation, items.view(-1, each) if width else items, layout, int(size or 0))
    if call is None:
        print(name, "nan", sep="\t")
        continue
    microseconds(call, 1)
    once = microseconds(call, 1)
    print(name, once if once > 2000 else statistics.median(microseconds(call, CALLS) for _ in range(ROUNDS)), sep="\t")
