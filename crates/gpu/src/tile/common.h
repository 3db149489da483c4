// What every kernel starts with.
#pragma once

#include "tile/base.h"
#include "tile/convert.h"
#include "tile/index.h"
#include "tile/ops.h"
#include "tile/vector.h"
#include "tile/warp.h"
