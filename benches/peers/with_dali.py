"""DALI on the CPU. Batches are views of DALI's buffers, without its PyTorch plugin's copy."""

from typing import Any

from .job import CROP, MEAN, RESIZE, STD, Epoch, Job


def loader(job: Job, _: None) -> Epoch:
    import torch
    from nvidia.dali import fn, pipeline_def, types

    linear = {"interp_type": types.INTERP_LINEAR, "antialias": True}

    def graph() -> Any:
        jpegs, _labels = fn.readers.file(files=job.paths, labels=job.labels, shuffle_after_epoch=job.shuffle)
        options: dict[str, Any]
        if job.workload == "eval":
            images = fn.resize(fn.decoders.image(jpegs), resize_shorter=RESIZE, **linear)
            options = {"crop": (CROP, CROP)}
        else:
            images = fn.decoders.image_random_crop(jpegs, random_area=[0.08, 1.0], num_attempts=10)
            images = fn.resize(images, size=(CROP, CROP), **linear)
            options = {"mirror": fn.random.coin_flip()}
        if job.normalise:
            options |= {"mean": (255 * MEAN).tolist(), "std": (255 * STD).tolist()}
        dtype = types.FLOAT if job.normalise else types.UINT8
        return fn.crop_mirror_normalize(images, dtype=dtype, output_layout="CHW", **options)

    pipeline = pipeline_def(graph, batch_size=job.batch_size, num_threads=job.workers, device_id=None)()
    pipeline.build()
    return lambda: (torch.from_dlpack(pipeline.run()[0].as_tensor()) for _ in range(job.steps))
