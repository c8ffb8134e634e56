// Makes tensors of the arrays that live on the device, from one record for each row.
//
// Floats are rounded by integer code, so that the bits are the host's on every device, even for a NaN. It
// includes no header and shares nothing between threads, so that the simulated driver can compile it for the host.
// Run `make ptx` after a change.

typedef unsigned long long Count;
typedef unsigned long long Bits;

// In the order of `DType`.
enum Type { BOOL, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64 };

__device__ inline unsigned size_of(Count type) {
  return type <= I8 ? 1 : type <= I16 || type == F16 || type == BF16 ? 2 : type <= I32 || type == F32 ? 4 : 8;
}

// A file's values need not be aligned.
__device__ inline Bits load(const unsigned char *at, unsigned size) {
  if ((Count)at & (size - 1)) {
    Bits bits = 0;
    for (unsigned byte = 0; byte < size; byte++)
      bits |= (Bits)at[byte] << 8 * byte;
    return bits;
  }
  return size == 1 ? *at : size == 2 ? *(const unsigned short *)at : size == 4 ? *(const unsigned *)at : *(const Bits *)at;
}

__device__ inline void store(void *tensor, Count element, unsigned size, Bits bits) {
  switch (size) {
  case 1: ((unsigned char *)tensor)[element] = bits; break;
  case 2: ((unsigned short *)tensor)[element] = bits; break;
  case 4: ((unsigned *)tensor)[element] = bits; break;
  default: ((Bits *)tensor)[element] = bits;
  }
}

const Bits SIGN = 1ULL << 63, INFINITE = 0x7ffULL << 52, QUIET = 1ULL << 51, FRACTION = (1ULL << 52) - 1;

// A float with `E` bits of exponent and `F` of fraction, as an f64.
template <int E, int F> __device__ inline Bits widen(Bits bits) {
  const Bits sign = bits >> (E + F) << 63, exponent = bits >> F & ((1 << E) - 1), fraction = bits & ((1 << F) - 1);
  const Bits bias = (1 << (E - 1)) - 1;
  if (exponent == (1 << E) - 1)
    return sign | INFINITE | (fraction ? QUIET : 0) | fraction << (52 - F);
  if (exponent == 0)
    return fraction ? sign | (__double_as_longlong((double)fraction) - ((bias + F - 1) << 52)) : sign;
  return sign | (exponent + 1023 - bias) << 52 | fraction << (52 - F);
}

// An f64 as the nearest such float, with ties to even.
template <int E, int F> __device__ inline Bits narrow(Bits bits) {
  const Bits sign = bits >> 63 << (E + F), infinite = (Bits)((1 << E) - 1) << F;
  if ((bits & ~SIGN) > INFINITE)
    return sign | infinite | ((bits | QUIET) & FRACTION) >> (52 - F);
  const int exponent = (int)((bits & ~SIGN) >> 52) - 1023 + (1 << (E - 1)) - 1;
  const int dropped = 52 - F + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 53)
    return sign;
  const Bits significand = (bits & FRACTION) | 1ULL << 52;
  const Bits rounded = (significand + (1ULL << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
  const Bits magnitude = ((Bits)(exponent < 1 ? 0 : exponent - 1) << F) + rounded;
  return sign | (magnitude < infinite ? magnitude : infinite);
}

__device__ inline Bits to_f64(Count type, Bits bits) {
  return type == F16 ? widen<5, 10>(bits) : type == BF16 ? widen<8, 7>(bits) : type == F32 ? widen<8, 23>(bits) : bits;
}

__device__ inline Bits from_f64(Count type, Bits bits) {
  return type == F16 ? narrow<5, 10>(bits) : type == BF16 ? narrow<8, 7>(bits) : type == F32 ? narrow<8, 23>(bits) : bits;
}

// The host has checked that the value fits.
__device__ inline Bits cast(Bits bits, Count from, Count to) {
  if (from == BOOL)
    bits = bits != 0;
  if (from == to)
    return bits;
  if (from < F16) {
    const long long whole = from == I8 ? (signed char)bits : from == I16 ? (short)bits : from == I32 ? (int)bits : (long long)bits;
    return to < F16 ? whole : from_f64(to, __double_as_longlong(from == U64 ? (double)bits : (double)whole));
  }
  if (to >= F16)
    return from_f64(to, to_f64(from, bits));
  const double real = __longlong_as_double(to_f64(from, bits));
  return real < 0 ? (Bits)(long long)real : (Bits)real;
}

struct Rows {
  Count rows, values, stored_bytes, type;
};

// A record is a row's offset in `stored`, and then a byte: one more than its type, or 0 for a row of zeros.
// The grid's y axis runs over rows, and its x axis over their values.
extern "C" __global__ void gather_rows(const Count *__restrict__ records, const unsigned char *__restrict__ stored,
                                       void *__restrict__ tensor, Rows shape) {
  const Count first = (Count)blockIdx.x * blockDim.x + threadIdx.x, threads = (Count)gridDim.x * blockDim.x;
  for (Count row = blockIdx.y; row < shape.rows; row += gridDim.y) {
    const Count offset = records[row] >> 8, from = (records[row] & 0xff) - 1;
    const unsigned size = size_of(from);
    const bool is_stored = from <= F64 && offset + shape.values * size <= shape.stored_bytes;
    for (Count value = first; value < shape.values; value += threads) {
      const Bits bits = is_stored ? cast(load(stored + offset + value * size, size), from, shape.type) : 0;
      store(tensor, row * shape.values + value, size_of(shape.type), bits);
    }
  }
}

// What a picture shows of `stored`: these rows and columns, of which the top left value is at `first`.
struct Window {
  Count first;
  int row_step, column_step, channel_step, unused;
  unsigned short top, bottom, left, right;
};

// The value of `channel` at `pixel` goes to `pixel * pixel_stride + channel * channel_stride` of its picture.
struct Pictures {
  Count pictures, pixels, channels, pixel_stride, channel_stride, width, stored_bytes, type;
  float scale[3], shift[3];
};

// Pads, crops, flips and normalises. The grid's y axis runs over pictures, and its x axis over pixels.
extern "C" __global__ void gather_pictures(const Window *__restrict__ windows,
                                           const unsigned char *__restrict__ stored, void *__restrict__ tensor,
                                           Pictures shape) {
  const Count first = (Count)blockIdx.x * blockDim.x + threadIdx.x, threads = (Count)gridDim.x * blockDim.x;
  for (Count picture = blockIdx.y; picture < shape.pictures; picture += gridDim.y) {
    const Window window = windows[picture];
    for (Count pixel = first; pixel < shape.pixels; pixel += threads) {
      const long long y = pixel / shape.width, x = pixel % shape.width;
      const bool shows = y >= window.top && y < window.bottom && x >= window.left && x < window.right;
      Count at = window.first + (y - window.top) * window.row_step + (x - window.left) * window.column_step;
      for (unsigned channel = 0; channel < 3 && channel < shape.channels; channel++, at += window.channel_step) {
        Bits bits = shows && at < shape.stored_bytes ? stored[at] : 0;
        if (shape.type != U8) {
          // Rounded twice, as on the host. These two are never fused.
          bits = __float_as_uint(__fadd_rn(__fmul_rn((unsigned)bits, shape.scale[channel]), shape.shift[channel]));
          bits = shape.type == F32 ? bits : from_f64(shape.type, widen<8, 23>(bits));
        }
        const Count element = picture * shape.pixels * shape.channels + pixel * shape.pixel_stride;
        store(tensor, element + channel * shape.channel_stride, size_of(shape.type), bits);
      }
    }
  }
}
