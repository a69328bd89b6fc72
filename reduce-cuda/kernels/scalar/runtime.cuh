// Gathers all that generated code may call. A host compiler takes these files too, given a stand-in for
// `hardware.cuh`.

#pragma once

#include "scalar/checked.cuh"
#include "scalar/data.cuh"
#include "scalar/divide.cuh"
#include "scalar/parts.cuh"
#include "scalar/primitives.cuh"
#include "scalar/rules.cuh"
