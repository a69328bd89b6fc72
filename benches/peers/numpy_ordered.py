"""Times NumPy's and pandas' prefixes, windows and selections on the f32 items in the file that the first argument names.

It prints their versions, and then each row with the microseconds of a call, after a tab.
"""

import sys

import numpy
import pandas
from rows import microseconds

print(f"NumPy {numpy.__version__}, pandas {pandas.__version__}")
items = numpy.fromfile(sys.argv[1], numpy.float32)
outputs, rolling = numpy.ones_like(items), pandas.Series(items).rolling(200)
rows = {
    "cumsum": lambda: numpy.cumsum(items, out=outputs),
    "rolling mean": rolling.mean,
    "rolling std": rolling.std,
    "partition in the middle": lambda: numpy.partition(items, len(items) // 2),
    "partition at the top": lambda: numpy.partition(items, len(items) - 2000),
}
for name, call in rows.items():
    print(name, microseconds(call), sep="\t")
