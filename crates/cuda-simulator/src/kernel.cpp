// Runs the kernels on the host, one thread of a grid after another. They are numbered as in `kernel.rs`.

struct Axes {
  unsigned x, y;
};

// The simulator's lock lets one launch run at a time.
static Axes gridDim, blockDim, blockIdx, threadIdx;

template <typename To, typename From> static To same_bits(From value) {
  To result;
  __builtin_memcpy(&result, &value, sizeof result);
  return result;
}

#define __global__
#define __device__
#define __double_as_longlong same_bits<long long, double>
#define __longlong_as_double same_bits<double, long long>
#define __float_as_uint same_bits<unsigned, float>
#define __fmul_rn(a, b) ((float)(a) * (float)(b))
#define __fadd_rn(a, b) ((float)(a) + (float)(b))
#include "../../pinfeed-cuda/src/kernel/convert.cu"
#include "../../pinfeed-cuda/src/kernel/gather.cu"

template <typename A, typename B, typename C, typename D> static void run(void (*kernel)(A, B, C, D), void **arguments) {
  for (blockIdx.y = 0; blockIdx.y < gridDim.y; blockIdx.y++)
    for (blockIdx.x = 0; blockIdx.x < gridDim.x; blockIdx.x++)
      for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
        kernel(*(A *)arguments[0], *(B *)arguments[1], *(C *)arguments[2], *(D *)arguments[3]);
}

extern "C" void run_kernel(unsigned kernel, unsigned grid_x, unsigned grid_y, unsigned block_x, void **arguments) {
  gridDim = {grid_x, grid_y};
  blockDim = {block_x, 1};
  switch (kernel) {
  case 0: return run(convert_8, arguments);
  case 1: return run(convert_16, arguments);
  case 2: return run(convert_32, arguments);
  case 3: return run(gather_rows, arguments);
  case 4: return run(gather_pictures, arguments);
  }
}

struct Extents {
  Count first, second, tensor;
};

// How many bytes a launch uses at each of its three addresses.
extern "C" Extents kernel_extents(unsigned kernel, const void *argument) {
  if (kernel == 3) {
    const Rows &shape = *(const Rows *)argument;
    return {shape.rows * sizeof(Count), shape.stored_bytes, shape.rows * shape.values * size_of(shape.type)};
  }
  if (kernel == 4) {
    const Pictures &shape = *(const Pictures *)argument;
    const Count values = shape.pictures * shape.pixels * shape.channels;
    return {shape.pictures * sizeof(Window), shape.stored_bytes, values * size_of(shape.type)};
  }
  const Shape &shape = *(const Shape *)argument;
  const Count values = shape.pictures * shape.pixels * shape.channels;
  return {shape.pictures * shape.staged_bytes, shape.channels * 256 << kernel, values << kernel};
}
