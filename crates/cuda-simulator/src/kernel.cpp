// Runs the convert kernel on the host, one thread of its grid after another.

struct Axes {
  unsigned x, y;
};

// The simulator's lock lets one launch run at a time.
static Axes gridDim, blockDim, blockIdx, threadIdx;

#define __global__
#define __device__
#include "../../pinfeed-cuda/src/kernel/convert.cu"

template <typename Element>
static void run(void (*kernel)(const unsigned char *, const Element *, Element *, Shape), void **arguments) {
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
      for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
        kernel(*(const unsigned char **)arguments[0], *(const Element **)arguments[1],
               *(Element **)arguments[2], *(Shape *)arguments[3]);
}

extern "C" void run_kernel(unsigned bits, unsigned grid_x, unsigned grid_y, unsigned block_x, void **arguments) {
  gridDim = {grid_x, grid_y};
  blockDim = {block_x, 1};
  if (bits == 8)
    run(convert_8, arguments);
  if (bits == 16)
    run(convert_16, arguments);
  if (bits == 32)
    run(convert_32, arguments);
}
