"""Times NumPy on the f32 items in the file that the first argument names, for the other arguments.

It prints its version, and then each row with the microseconds of a call, after a tab.
"""

import sys

import numpy
from rows import axis_row, microseconds

print(f"NumPy {numpy.__version__}")
items = numpy.fromfile(sys.argv[1], numpy.float32)
for name in sys.argv[2:]:
    reduce = axis_row(name)
    print(name, microseconds(lambda: reduce(numpy, items)), sep="\t")
