"""Times PyTorch's selections on a GPU, on the f32 items in the file that the first argument names.

It prints its version, and then each of the other arguments with the microseconds of a call, after a tab.
"""

import math
import re
import sys

import numpy
import torch
from rows import microseconds

print(f"PyTorch {torch.__version__}")
items = torch.from_numpy(numpy.fromfile(sys.argv[1], numpy.float32)).cuda()
for name in sys.argv[2:]:
    k, *shape = [int(number) for number in re.findall(r"\d+", name)] or [None]
    view = items[: math.prod(shape)].reshape(shape) if shape else items
    select = view.median if k is None else lambda: view.topk(k)
    select()
    print(name, microseconds(lambda: (select(), torch.cuda.synchronize())), sep="\t")
