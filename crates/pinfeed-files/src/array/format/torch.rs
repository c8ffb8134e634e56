//! The output of `torch.save`: a pickle whose tensors are views of storages that lie outside it.
//!
//! Since PyTorch 1.6 the pickle and each storage are members of a zip archive. Before, the file was
//! five pickles in a row, followed by the storages.

use std::collections::HashMap;
use std::sync::Arc;

use pinfeed_core::DType;

use super::archive::Entry;
use super::document::Document;
use super::member::{Form, Load, excerpt};
use super::pickle::{Call, Id, Pickle, Value};
use crate::array::layout::Layout;
use crate::array::stored::Region;

const DAMAGED: &str = "its pickle does not describe a tensor as torch does";

/// From `offset` on, each storage is its number of elements and then its bytes, in the order of `keys`.
pub(super) fn legacy_storages(
    pickle: &Pickle<'_>,
    keys: &Pickle<'_>,
    file: &Region,
    mut offset: u64,
) -> Result<HashMap<Vec<u8>, Arc<Entry>>, String> {
    let references = pickle.persistent_ids().filter_map(|id| Reference::parse(pickle, id));
    let classes: HashMap<_, _> = references.map(|storage| (storage.key, storage.class)).collect();
    let mut by_key = HashMap::new();
    for &key in keys.list(keys.root).ok_or(DAMAGED)? {
        let (key, class) = keys.string(key).and_then(|key| classes.get_key_value(key)).ok_or(DAMAGED)?;
        let name = String::from_utf8_lossy(key).into_owned();
        let cut = || format!("it is cut short in the storage {name:?}");
        let count = file.part(offset, 8).ok_or_else(cut)?.head(8)?;
        let length = bytemuck::pod_read_unaligned::<u64>(&count).to_le().checked_mul(element_size(class)?);
        let values = length.and_then(|length| file.part(offset + 8, length)).ok_or_else(cut)?;
        offset += 8 + values.len();
        by_key.insert(key.to_vec(), Arc::new(Entry::stored(name, values)));
    }
    Ok(by_key)
}

/// The pickle's reference to a storage.
struct Reference<'a> {
    class: &'a [u8],
    key: &'a [u8],
}

impl<'a> Reference<'a> {
    fn parse(pickle: &Pickle<'a>, id: Id) -> Option<Self> {
        let Value::Persistent(id) = *pickle.value(id) else { return None };
        let &[_, class, key, _device, _count, ref view @ ..] = pickle.list(id)? else { return None };
        // Only versions before 0.4 could save a part of a storage as a storage.
        let is_whole = view.iter().all(|&view| matches!(pickle.value(view), Value::None));
        Some(Self { class: pickle.global(class)?.1, key: pickle.string(key)? }).filter(|_| is_whole)
    }
}

/// The tensor that `call` would make, if it is a call that makes one.
pub(super) fn tensor(document: &Document<'_>, call: &Call) -> Option<Result<(Form, Load), String>> {
    let pickle = document.pickle;
    let (mut function, mut arguments) = (call.function, pickle.list(call.arguments)?);
    // A tensor may be wrapped as a parameter and as a subclass, and no deeper.
    for _ in 0..4 {
        let (_, name) = pickle.global(function).filter(|(module, _)| module.starts_with(b"torch"))?;
        (function, arguments) = match (name.strip_prefix(b"_rebuild_")?, arguments) {
            (b"from_type" | b"from_type_v2", &[function, _, arguments, ..]) => {
                (function, pickle.list(arguments)?)
            }
            (b"parameter" | b"parameter_with_state", &[data, ..]) => {
                pickle.call(data).and_then(|call| Some((call.function, pickle.list(call.arguments)?)))?
            }
            (kind, _) => return Some(view(document, kind, arguments)),
        };
    }
    None
}

fn view(document: &Document<'_>, kind: &[u8], arguments: &[Id]) -> Result<(Form, Load), String> {
    let (pickle, storages) = (document.pickle, document.storages);
    let (dtype, flags) = match kind {
        b"tensor" | b"tensor_v2" => (None, arguments.get(6)),
        b"tensor_v3" => (arguments.get(6), arguments.get(7)),
        _ => return Err(format!("it is no dense tensor (torch calls it {:?})", excerpt(kind))),
    };
    let &[storage, offset, shape, strides, ..] = arguments else { return Err(DAMAGED.into()) };
    if let Some((b"torch.storage", _)) = pickle.call(storage).and_then(|call| pickle.global(call.function)) {
        return Err(
            "it is a tensor that `pickle` wrote; save it with `torch.save`, or as its `.numpy()`".into()
        );
    }
    let storage = Reference::parse(pickle, storage).ok_or(DAMAGED)?;
    let dtype = match dtype {
        Some(&dtype) => element_type(pickle.global(dtype).ok_or(DAMAGED)?.1)?,
        None => element_type(storage.class)?,
    };
    if flags.is_some_and(|&flags| matches!(pickle.value(flags), Value::Dict(set) if !set.is_empty())) {
        return Err("it is a view that negates its values; save it after `resolve_neg()`".into());
    }
    let in_bytes = |elements: usize| elements.checked_mul(dtype.size());
    let start = pickle.size(offset).and_then(in_bytes).ok_or(DAMAGED)?;
    let strides = pickle.sizes(strides).and_then(|strides| strides.into_iter().map(in_bytes).collect());
    let (shape, strides) = pickle.sizes(shape).zip(strides).ok_or(DAMAGED)?;
    // A view without values may start anywhere, even past its storage.
    let start = if shape.contains(&0) { 0 } else { start as u64 };
    let layout = Layout::strided(dtype, storages.order, shape, strides, start)?;
    let missing = || format!("its storage {:?} is missing", excerpt(storage.key));
    let entry = storages.by_key.get(storage.key).ok_or_else(missing)?.clone();
    Ok((Form::from(&layout), Arc::new(move || entry.content()?.place(layout.clone()))))
}

/// The element type of a storage's class, or the one that torch calls `name`.
fn element_type(name: &[u8]) -> Result<DType, String> {
    Ok(match name {
        b"BoolStorage" | b"bool" => DType::Bool,
        b"ByteStorage" | b"UntypedStorage" | b"uint8" => DType::U8,
        b"CharStorage" | b"int8" => DType::I8,
        b"uint16" => DType::U16,
        b"ShortStorage" | b"int16" => DType::I16,
        b"uint32" => DType::U32,
        b"IntStorage" | b"int32" => DType::I32,
        b"uint64" => DType::U64,
        b"LongStorage" | b"int64" => DType::I64,
        b"HalfStorage" | b"float16" => DType::F16,
        b"BFloat16Storage" | b"bfloat16" => DType::BF16,
        b"FloatStorage" | b"float32" => DType::F32,
        b"DoubleStorage" | b"float64" => DType::F64,
        _ => {
            return Err(format!("its dtype is {:?}; save it as booleans, integers or floats", excerpt(name)));
        }
    })
}

/// Storages that cannot be used must still be stepped over.
fn element_size(class: &[u8]) -> Result<u64, String> {
    match class {
        b"QUInt8Storage" | b"QInt8Storage" | b"QUInt4x2Storage" | b"QUInt2x4Storage" => Ok(1),
        b"QInt32Storage" => Ok(4),
        b"ComplexFloatStorage" => Ok(8),
        b"ComplexDoubleStorage" => Ok(16),
        _ => element_type(class).map(|dtype| dtype.size() as u64),
    }
}
