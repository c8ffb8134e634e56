"""One rank of `test_frameworks.py`: trains for 2 epochs, then again from a checkpoint, and writes down its batches."""

import json
import os
import sys
from pathlib import Path

import torch
from support import numbered, training

from pinfeed.torch import DataLoader

FRAMEWORK, FOLDER, OUT = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
EPOCHS, BATCH, SAVED_AT = 2, 3, 2
seen, natives = [], []


class Model(torch.nn.Linear):
    def __init__(self):
        super().__init__(3 * 16 * 16, 24)

    def forward(self, images, labels):
        seen.append([labels.tolist(), images.double().sum().item()])
        return {"loss": torch.nn.functional.cross_entropy(super().forward(images.flatten(1)), labels)}


def make_loader(**options):
    return DataLoader(numbered(FOLDER, training()), BATCH, num_workers=1, **options)


def note(loader):
    """The report shows that this is the loader that ran."""
    natives.append(loader.native and loader.report().batches > 0)


def ddp(resumes):
    if not resumes:
        torch.distributed.init_process_group("gloo")
    model = torch.nn.parallel.DistributedDataParallel(Model())
    loader = make_loader(sampler=torch.utils.data.DistributedSampler(range(24)))
    if resumes:
        loader.load_state_dict(torch.load(OUT / "state.pt"))
    for epoch in range(EPOCHS):
        loader.sampler.set_epoch(epoch)
        for batch in loader:
            model(*batch)["loss"].backward()
            if len(seen) == SAVED_AT and not resumes and torch.distributed.get_rank() == 0:
                torch.save(loader.state_dict(), OUT / "state.pt")
    note(loader)


def lightning(resumes):
    import lightning

    class Module(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.model = Model()

        def training_step(self, batch):
            return self.model(*batch)

        def train_dataloader(self):
            return make_loader(shuffle=True)

        def on_train_end(self):
            note(self.trainer.train_dataloader)

        def configure_optimizers(self):
            return torch.optim.SGD(self.parameters())

    lightning.seed_everything(99 if resumes else 0, workers=True)
    # Lightning seeds its sampler from this, and keeps it in no checkpoint.
    os.environ["PL_GLOBAL_SEED"] = "0"
    saving = lightning.pytorch.callbacks.ModelCheckpoint(OUT, "{step}", every_n_train_steps=SAVED_AT, save_top_k=-1)
    trainer = lightning.Trainer(
        accelerator="cpu", devices=2, strategy="ddp", max_epochs=EPOCHS, callbacks=[saving], logger=False
    )
    trainer.fit(Module(), ckpt_path=OUT / f"step={SAVED_AT}.ckpt" if resumes else None)


def accelerate(resumes):
    loader = make_loader(shuffle=True)
    import accelerate

    saving = accelerate.DataLoaderConfiguration(use_stateful_dataloader=True)
    accelerator = accelerate.Accelerator(cpu=True, dataloader_config=saving)
    model, loader = accelerator.prepare(Model(), loader)
    if resumes:
        accelerator.load_state(OUT / "state")
    for _ in range(EPOCHS):
        for batch in loader:
            accelerator.backward(model(*batch)["loss"])
            if len(seen) == SAVED_AT and not resumes:
                accelerator.save_state(OUT / "state")
    note(loader)


def as_dict(samples):
    return dict(zip(("images", "labels"), torch.utils.data.default_collate(samples), strict=True))


def transformers(resumes):
    import transformers

    class Trainer(transformers.Trainer):
        def get_train_dataloader(self):
            self.loader = self.accelerator.prepare(make_loader(shuffle=True, collate_fn=as_dict))
            return self.loader

    settings = {
        "num_train_epochs": EPOCHS,
        "save_steps": SAVED_AT,
        "use_cpu": True,
        "ddp_backend": "gloo",
        "report_to": [],
    }
    trainer = Trainer(Model(), transformers.TrainingArguments(OUT, **settings), train_dataset=range(24))
    trainer.train(resume_from_checkpoint=str(OUT / f"checkpoint-{SAVED_AT}") if resumes else None)
    note(trainer.loader)


runs = []
for resumes in (False, True):
    torch.manual_seed(99 if resumes else 0)
    globals()[FRAMEWORK](resumes)
    torch.distributed.barrier()
    runs.append(seen.copy())
    seen.clear()
(OUT / f"{os.environ['RANK']}.json").write_text(json.dumps({"runs": runs, "natives": natives}))
