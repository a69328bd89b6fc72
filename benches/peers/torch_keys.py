"""Times PyTorch's atomic `index_add_` on a GPU, on the i32 items in the file that the first argument names.

Each other argument is a number of random keys. The script prints its version, and then each of those with the microseconds
of device time for 2^26 items, after a tab.
"""

import statistics
import sys

import numpy
import torch
from rows import ROUNDS

LEN = 1 << 26


def device_microseconds(call):
    """The device time of one call."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    # The first call keeps the GPU busy while the second is queued.
    call()
    start.record()
    call()
    end.record()
    end.synchronize()
    return 1e3 * start.elapsed_time(end)


print(f"PyTorch {torch.__version__}")
items = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.int32, LEN)).cuda()
torch.manual_seed(2)
for count in sys.argv[2:]:
    keys = torch.randint(int(count), (LEN,), dtype=torch.int32, device="cuda")
    sums = torch.empty(int(count), dtype=torch.int32, device="cuda")
    times = [device_microseconds(lambda: sums.zero_().index_add_(0, keys, items)) for _ in range(ROUNDS)]
    print(count, statistics.median(times), sep="\t")
