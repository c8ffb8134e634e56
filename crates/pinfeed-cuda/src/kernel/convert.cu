// Turns interleaved u8 pictures into a tensor, by looking each value up in its channel's table.
//
// It does no arithmetic on values, so it gives the host's bits on every device. It includes no header
// and shares nothing between threads, so that the simulated driver can compile it for the host.
// Run `make ptx` after a change.

typedef unsigned long long Count;

// The value of `channel` at `pixel` goes to `pixel * pixel_stride + channel * channel_stride` of its picture.
//
// Unless `padded_width` is 0, the pictures differ in size. Each then has `staged_bytes` of the values, which start
// with its height and its width as two `Count`s, and its margins are set to `fill`.
struct Shape {
  Count pictures, pixels, channels, pixel_stride, channel_stride;
  Count padded_width, staged_bytes, fill;
};

// The grid's y axis runs over pictures and its x axis over pixels, so no index needs a division.
template <typename Element, unsigned CHANNELS>
__device__ void look_up(const unsigned char *__restrict__ values, const Element *__restrict__ table,
                        Element *__restrict__ tensor, Shape shape) {
  const Count first_pixel = (Count)blockIdx.x * blockDim.x + threadIdx.x;
  const Count threads = (Count)gridDim.x * blockDim.x;
  for (Count picture = blockIdx.y; picture < shape.pictures; picture += gridDim.y) {
    const Count start = picture * shape.pixels * CHANNELS;
    for (Count pixel = first_pixel; pixel < shape.pixels; pixel += threads) {
      for (unsigned channel = 0; channel < CHANNELS; channel++) {
        const unsigned level = values[start + pixel * CHANNELS + channel];
        tensor[start + pixel * shape.pixel_stride + channel * shape.channel_stride] =
            table[channel * 256 + level];
      }
    }
  }
}

template <typename Element>
__device__ void look_up_and_pad(const unsigned char *__restrict__ values, const Element *__restrict__ table,
                                Element *__restrict__ tensor, Shape shape) {
  const Count first_pixel = (Count)blockIdx.x * blockDim.x + threadIdx.x;
  const Count threads = (Count)gridDim.x * blockDim.x;
  for (Count picture = blockIdx.y; picture < shape.pictures; picture += gridDim.y) {
    const Count *size = (const Count *)(values + picture * shape.staged_bytes);
    const Count height = size[0], width = size[1], start = picture * shape.pixels * shape.channels;
    const unsigned char *levels = (const unsigned char *)(size + 2);
    for (Count pixel = first_pixel; pixel < shape.pixels; pixel += threads) {
      const Count y = pixel / shape.padded_width, x = pixel - y * shape.padded_width;
#pragma unroll 1
      for (unsigned channel = 0; channel < shape.channels; channel++) {
        tensor[start + pixel * shape.pixel_stride + channel * shape.channel_stride] =
            y < height && x < width ? table[channel * 256 + levels[(y * width + x) * shape.channels + channel]]
                                    : (Element)shape.fill;
      }
    }
  }
}

// Elements are only moved, so one kernel serves every type of a size.
#define CONVERT(name, Element)                                                                          \
  extern "C" __global__ void name(const unsigned char *__restrict__ values,                             \
                                  const Element *__restrict__ table, Element *__restrict__ tensor,      \
                                  Shape shape) {                                                        \
    if (shape.padded_width != 0) {                                                                      \
      look_up_and_pad(values, table, tensor, shape);                                                    \
    } else if (shape.channels == 3) {                                                                   \
      look_up<Element, 3>(values, table, tensor, shape);                                                \
    } else {                                                                                            \
      look_up<Element, 1>(values, table, tensor, shape);                                                \
    }                                                                                                   \
  }

CONVERT(convert_8, unsigned char)
CONVERT(convert_16, unsigned short)
CONVERT(convert_32, unsigned int)
