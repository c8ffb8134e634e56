//! tch has no u16, u32 or u64. They become i64, which is what libtorch takes for tokens, classes and indices.

use pinfeed_core::DType;
use pinfeed_core::internal::ColumnLayout;

/// `column` as it is delivered.
pub fn layout(column: &ColumnLayout) -> ColumnLayout {
    match column.dtype {
        DType::U16 | DType::U32 | DType::U64 => {
            let staged_bytes = column.staged_bytes / column.dtype.size() * size_of::<i64>();
            ColumnLayout { dtype: DType::I64, staged_bytes, ..column.clone() }
        }
        _ => column.clone(),
    }
}

/// Spreads over all of `column`, which is aligned, the values of type `written` that it starts with.
pub fn in_place(written: DType, column: &mut [u8]) -> Result<(), String> {
    match written {
        DType::U16 => spread::<u16>(bytemuck::cast_slice_mut(column)),
        DType::U32 => spread::<u32>(bytemuck::cast_slice_mut(column)),
        DType::U64 => {
            let values: &[u64] = bytemuck::cast_slice(column);
            if let Some(value) = values.iter().find(|&&value| i64::try_from(value).is_err()) {
                return Err(format!(
                    "holds the u64 {value}, which is too large for i64, the widest integer of tch; \
                     cast it with `as i64` to keep its bits, or wrap it in `OnHost`"
                ));
            }
        }
        _ => {}
    }
    Ok(())
}

/// Works from the end, so that no value is overwritten before it is read, and by runs, which vectorise.
fn spread<T: bytemuck::Pod + Into<i64>>(wide: &mut [i64]) {
    const RUN: usize = 512;
    let mut run = [T::zeroed(); RUN];
    for start in (0..wide.len()).step_by(RUN).rev() {
        let run = &mut run[..RUN.min(wide.len() - start)];
        run.copy_from_slice(&bytemuck::cast_slice(wide)[start..][..run.len()]);
        for (wide, narrow) in wide[start..].iter_mut().zip(run) {
            *wide = (*narrow).into();
        }
    }
}
