"""Measure one rival data loader on one workload, and print one line of JSON.

Workloads, and what --data names:
  train     Class folders. Shuffle, decode, RandomResizedCrop(224), flip, normalise: f32 NCHW.
  train-u8  The same without the normalisation: u8 NCHW.
  recipe    As train, with TrivialAugmentWide (bilinear) and RandomErasing(0.1) on u8, and MixUp(0.2).
  eval      Class folders. Resize(256), CenterCrop(224), normalise: f32 NCHW.
  cifar     .npy of N x 32 x 32 x 3 u8. Pad-4 random crop, flip, normalise: f32 NCHW.
  tokens    Flat uint16 file. Random 1024-token windows: int64.

One warm-up epoch runs first. Rates cover --epochs whole epochs after it, boundaries
included, with a consumer that does nothing. A last partial batch is dropped. Linux only.
`pinfeed bench` has the same workloads and the same method.

Every loader imports its library late, after the memory sampler has forked.
"""
