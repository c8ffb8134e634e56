//! The ring: slots that workers fill, and their way to a backend's tensors.

use std::sync::Arc;
use std::time::Instant;

use crate::device::{Device, DeviceTicket, Framework, RingSettings, RingUsage, within};
use crate::error::keep_or;
use crate::host::BufferPool;
use crate::layout::{BatchLayout, Description, Division, Format, Structure};
use crate::locality::Locality;
use crate::rows::{FilledSlot, HostValues, OpenSlot, SlotMemory};
use crate::sample::Assembler;
use crate::{
    AnyElement, Backend, BoxError, ColumnLayout, DType, DeviceStream, DeviceTensor, Error, ErrorKind,
    HostTensor, Result, Sample,
};

/// The slots of one backend. A batch goes through `acquire`, `submit` and `deliver`.
pub struct Ring {
    format: Format,
    buffers: Arc<BufferPool>,
    /// `None` for ordinary memory.
    device: Option<Box<dyn Device>>,
    ordinal: Option<usize>,
}

/// A filled batch on its way to the loop. Dropping it returns its slot.
pub struct Ticket {
    columns: Columns,
    rows: usize,
    /// For each column, whether any sample has it.
    present: Vec<bool>,
    structure: Structure,
    host_rows: Vec<HostValues>,
}

enum Columns {
    Host(Vec<(crate::host::Buffer, ColumnLayout)>),
    Device(Box<dyn DeviceTicket>),
}

impl Ring {
    /// Opens the backend's GPU, if it has one, and uploads any resident arrays.
    pub fn open<B: Backend>(backend: &B, settings: &RingSettings) -> Result<Self> {
        let gpu = match settings.timeout {
            None => backend.gpu(),
            limit => {
                let backend = backend.clone();
                within(limit, "finding the device", move || backend.gpu())
            }
        };
        let gpu = gpu.map_err(device_error)?;
        let ordinal = gpu.as_ref().map(|gpu| gpu.ordinal);
        let device = gpu.map(|gpu| (gpu.open)(settings)).transpose().map_err(device_error)?;
        if let Some(residence) = &settings.residence {
            residence.load().map_err(device_error)?;
        }
        let element_types = DType::ALL.map(|dtype| backend.element_type(dtype));
        let format = Format { element_types, is_for_device: device.is_some() };
        let ring = Self { format, buffers: Arc::default(), device, ordinal };
        ring.set_depth(settings.depth);
        Ok(ring)
    }

    /// Tells it how many batches are now in flight.
    pub fn set_depth(&self, depth: usize) {
        self.buffers.set_depth(depth);
    }

    /// A slot for `rows` samples that fit `description`. `each` holds their own descriptions, and may be empty
    /// where every column is stacked. An error of the kind `Mismatch` is the samples' fault.
    pub fn acquire(&self, description: Description, rows: usize, each: &[&Description]) -> Result<OpenSlot> {
        let layout = BatchLayout::new(description, rows, each, self.format)
            .map_err(|cause| Error::new(ErrorKind::Mismatch, cause))?;
        let take = |number, bytes| {
            let buffer = self.buffers.take(number, bytes);
            buffer.map_err(|cause| format!("no memory for a tensor of {bytes} bytes: {cause}").into())
        };
        let memory = match &self.device {
            Some(device) => device.acquire(&layout.staged()).map(SlotMemory::Device),
            None => (layout.columns.iter().enumerate())
                .map(|(number, column)| take(number, column.staged.bytes()))
                .collect::<Result<_, BoxError>>()
                .map(SlotMemory::Host),
        };
        memory.and_then(|memory| OpenSlot::new(memory, layout)).map_err(device_error)
    }

    /// Called on the loop's thread, before it waits for a batch.
    pub fn expect_batch(&self, backend: &impl Backend) {
        if let Some(device) = &self.device {
            device.expect_batch(&|| self.stream_of(backend));
        }
    }

    /// The batch as tensors that the user owns. Called on the loop's thread.
    pub fn deliver<S: Sample, B: Backend>(&self, ticket: Ticket, backend: &B) -> Result<S::Batch<B>> {
        let Ticket { columns, present, structure, host_rows, .. } = ticket;
        let columns = self.tensors(columns, backend).map_err(device_error)?;
        let columns = columns.into_iter().zip(present).map(|(column, present)| present.then_some(column));
        Ok(S::assemble_batch(&mut Assembler::new(columns.collect(), structure, host_rows)))
    }

    fn tensors<B: Backend>(&self, columns: Columns, backend: &B) -> Result<Vec<B::Column>, BoxError> {
        let mut tensors = Vec::new();
        match columns {
            Columns::Host(columns) => {
                for (mut buffer, layout) in columns {
                    buffer.lend(&self.buffers);
                    tensors.push(backend.adopt(HostTensor::<AnyElement>::new(buffer, layout))?);
                }
            }
            Columns::Device(ticket) => {
                let mut empty = |layout: &ColumnLayout| {
                    let DeviceTensor { tensor, ordinal, address, bytes } = backend.empty(layout)?;
                    self.check_ordinal(backend, "tensor", ordinal)?;
                    if bytes < layout.bytes() {
                        let (dtype, shape, needed) = (layout.dtype(), layout.shape(), layout.bytes());
                        let wanted = format!("a tensor of {dtype} {shape:?}, which needs {needed}");
                        return Err(format!("{backend:?} gave {bytes} bytes for {wanted}").into());
                    }
                    tensors.push(tensor);
                    Ok(address)
                };
                ticket.deliver(&mut Framework {
                    current_stream: &|| self.stream_of(backend),
                    empty: &mut empty,
                })?;
            }
        }
        Ok(tensors)
    }

    fn stream_of(&self, backend: &impl Backend) -> Result<DeviceStream, BoxError> {
        let stream = backend.current_stream()?;
        self.check_ordinal(backend, "stream", stream.ordinal).map(|()| stream)
    }

    /// Safe code can put a backend together from the parts of two others.
    fn check_ordinal(&self, backend: &impl Backend, what: &str, ordinal: usize) -> Result<(), BoxError> {
        let is_ours = self.ordinal == Some(ordinal);
        is_ours.then_some(()).ok_or_else(|| {
            format!("{backend:?} gave a {what} of GPU {ordinal}, which is not the one that it feeds").into()
        })
    }

    /// The cores that are nearest to its GPU.
    pub fn locality(&self) -> Option<Locality> {
        self.device.as_ref()?.locality()
    }

    /// What it holds and has spent so far.
    pub fn usage(&self) -> RingUsage {
        let of_device = self.device.as_ref().map(|device| device.usage()).unwrap_or_default();
        RingUsage { host_bytes: self.buffers.bytes(), ..of_device }
    }

    /// Called as the loader is dropped, to abandon the batches that are on their way.
    pub fn close(&self) {
        self.device.iter().for_each(|device| device.close());
    }
}

impl Ticket {
    /// Starts a filled slot on its way, less the `skipped` rows, which are in rising order.
    pub fn submit(slot: OpenSlot, skipped: &[usize]) -> Self {
        let FilledSlot { memory, layout, host_rows } = slot.finish(skipped);
        let present =
            layout.columns.iter().map(|column| !matches!(column.division, Division::Absent)).collect();
        let staged = layout.columns.into_iter().map(|column| column.staged);
        let columns = match memory {
            SlotMemory::Device(slot) => Columns::Device(slot.submit(staged.collect())),
            SlotMemory::Host(mut buffers) => {
                let layouts: Vec<_> = staged.map(|column| column.layout).collect();
                buffers.iter_mut().zip(&layouts).for_each(|(buffer, layout)| buffer.truncate(layout.bytes()));
                Columns::Host(buffers.into_iter().zip(layouts).collect())
            }
        };
        Self { columns, rows: layout.rows, present, structure: layout.description.structure, host_rows }
    }

    /// The number of its samples.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// Waits until it can be delivered at once, and says whether that came before `deadline`.
    pub fn wait(&mut self, deadline: Option<Instant>) -> bool {
        match &mut self.columns {
            Columns::Host(_) => true,
            Columns::Device(ticket) => ticket.wait(deadline),
        }
    }
}

fn device_error(cause: BoxError) -> Error {
    keep_or(ErrorKind::Device, cause)
}
