"""What the Python peers share."""

import ast
import math
import re
import statistics
import timeit

ROUNDS = 3


def microseconds(call):
    """The median wall time of a call."""
    return 1e6 * statistics.median(timeit.repeat(call, number=1, repeat=ROUNDS))


def axis_row(name):
    """For a name such as `sum of [8, 4] along [1]`, a function of a module and its flat array."""
    found = re.fullmatch(r"(\w+) of (\[.*\]) along (\[.*\])", name)
    if not found or found[1] == "histogram":
        return None
    shape, axes = (tuple(ast.literal_eval(part)) for part in found.groups()[1:])
    method, count, axis = found[1], math.prod(shape), axes[0] if len(axes) == 1 else axes
    return lambda m, x: getattr(m, method)(x[:count].reshape(shape), axis)
