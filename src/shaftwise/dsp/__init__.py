"""Pure functions over arrays. Time is the last axis, and options are in Hz and seconds."""

import numpy as np

# glibc hands a freed array back to the system, and the next block's arrays then cost more in page faults than
# in arithmetic. Once it has seen an array of this size freed, it keeps those up to that size.
np.empty(30 << 20, dtype=np.uint8)
