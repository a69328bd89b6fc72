"""Times PyTorch's sum on the CPU, for the f32 items in the file that the first argument names.

It prints its version, and then each of the other arguments, which are lengths, with the microseconds
of a call, after a tab.
"""

import statistics
import sys
import timeit

import numpy
import torch

ROUNDS = 7
CALLS = 100

print(f"PyTorch {torch.__version__} with {torch.get_num_threads()} threads")
items = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.float32))
for length in sys.argv[2:]:
    seconds = timeit.repeat(items[: int(length)].sum, number=CALLS, repeat=ROUNDS)
    print(length, 1e6 * statistics.median(seconds) / CALLS, sep="\t")
