//! One value of an Arrow array.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float16Type, Float32Type, Float64Type};
use arrow_array::{Array, downcast_dictionary_array, downcast_integer_array, downcast_temporal_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, Fields};
use pinfeed_core::BoxError;

use crate::Cell;

/// Whether this is how Hugging Face stores a picture or a sound.
pub fn is_media(fields: &Fields) -> bool {
    let is_binary =
        |kind: &DataType| matches!(kind, DataType::Binary | DataType::LargeBinary | DataType::BinaryView);
    fields.len() == 2
        && fields.find("path").is_some()
        && fields.find("bytes").is_some_and(|(_, field)| is_binary(field.data_type()))
}

/// Refuses what [`cell_of`] cannot convert.
pub fn check_type(kind: &DataType) -> Result<(), BoxError> {
    use DataType::*;
    match kind {
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => check_type(item.data_type()),
        Struct(fields) => fields.iter().try_for_each(|field| check_type(field.data_type())),
        Dictionary(_, values) => check_type(values),
        Null | Boolean | Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView
        | FixedSizeBinary(_) => Ok(()),
        Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) => Ok(()),
        _ if kind.is_integer() || kind.is_floating() => Ok(()),
        _ => Err(format!("values of the type {kind} cannot be read").into()),
    }
}

/// Bytes are copied, since a view would keep the whole array from being freed.
pub fn cell_of(array: &dyn Array, row: usize) -> Result<Cell, BoxError> {
    use DataType::*;
    let list = |items: &dyn Array| {
        (0..items.len()).map(|item| cell_of(items, item)).collect::<Result<_, _>>().map(Cell::List)
    };
    let bytes = |bytes: &[u8]| Cell::Bytes(bytes.to_vec().into());
    let int = |value: Option<i64>| value.map(Cell::Int).ok_or("a number is past what 64 signed bits hold");
    Ok(match array.data_type() {
        kind if *kind == Null || array.is_null(row) => Cell::Null,
        Boolean => Cell::Bool(array.as_boolean().value(row)),
        Float16 => Cell::Float(array.as_primitive::<Float16Type>().value(row).into()),
        Float32 => Cell::Float(array.as_primitive::<Float32Type>().value(row).into()),
        Float64 => Cell::Float(array.as_primitive::<Float64Type>().value(row)),
        Utf8 => Cell::Text(array.as_string::<i32>().value(row).into()),
        LargeUtf8 => Cell::Text(array.as_string::<i64>().value(row).into()),
        Utf8View => Cell::Text(array.as_string_view().value(row).into()),
        Binary => bytes(array.as_binary::<i32>().value(row)),
        LargeBinary => bytes(array.as_binary::<i64>().value(row)),
        BinaryView => bytes(array.as_binary_view().value(row)),
        FixedSizeBinary(_) => bytes(array.as_fixed_size_binary().value(row)),
        List(_) => list(&array.as_list::<i32>().value(row))?,
        LargeList(_) => list(&array.as_list::<i64>().value(row))?,
        FixedSizeList(..) => list(&array.as_fixed_size_list().value(row))?,
        Map(..) => list(&array.as_map().value(row))?,
        Struct(fields) if is_media(fields) => cell_of(&array.as_struct()["bytes"], row)?,
        Struct(fields) => {
            let values = array.as_struct().columns().iter().map(|values| cell_of(values, row));
            let named = fields.iter().zip(values).map(|(field, value)| Ok((field.name().clone(), value?)));
            Cell::Struct(named.collect::<Result<_, BoxError>>()?)
        }
        Dictionary(..) => downcast_dictionary_array!(
            array => array.key(row).map_or(Ok(Cell::Null), |key| cell_of(array.values(), key))?,
            _ => Cell::Null
        ),
        _ => downcast_integer_array!(
            array => int(array.value(row).to_i64())?,
            _ => downcast_temporal_array!(
                array => int(array.value(row).to_i64())?,
                kind => return Err(format!("values of the type {kind} cannot be read").into())
            )
        ),
    })
}
