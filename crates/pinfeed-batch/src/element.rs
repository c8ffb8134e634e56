//! The types that a tensor can hold.

use std::fmt;

use half::{bf16, f16};

/// A type that a tensor can hold: `bool`, the integers up to 64 bits, and four floats. It is sealed.
#[diagnostic::on_unimplemented(
    message = "a tensor cannot hold `{Self}`",
    note = "use bool, u8 to u64, i8 to i64, f16, bf16, f32 or f64; class labels are usually i64"
)]
pub trait Element: Copy + Default + PartialEq + fmt::Debug + Send + Sync + 'static + Sealed {
    /// This type as a value.
    const DTYPE: DType;
}

/// Also keeps bytemuck out of the public API.
pub trait Sealed: bytemuck::NoUninit + bytemuck::CheckedBitPattern {}

/// Stands for an element type that is known only at run time, as in a batch of `AnyRow`s.
///
/// [`HostTensor::dtype`](crate::HostTensor::dtype) tells which it is.
#[derive(Clone, Copy, Debug)]
pub enum AnyElement {}

macro_rules! elements {
    ($($variant:ident $ty:ident),*) => {
        /// An [`Element`] type as a value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum DType {
            $(#[doc = concat!("`", stringify!($ty), "`")] $variant),*
        }

        impl DType {
            /// Every type, in the order of their numbers.
            pub(crate) const ALL: [Self; 13] = [$(Self::$variant),*];

            /// The size of one element in bytes.
            pub const fn size(self) -> usize {
                match self {
                    $(Self::$variant => size_of::<$ty>()),*
                }
            }
        }

        impl fmt::Display for DType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => stringify!($ty)),*
                })
            }
        }

        $(
            impl Sealed for $ty {}

            impl Element for $ty {
                const DTYPE: DType = DType::$variant;
            }
        )*
    };
}

elements!(
    Bool bool, U8 u8, I8 i8, U16 u16, I16 i16, U32 u32, I32 i32, U64 u64, I64 i64,
    F16 f16, BF16 bf16, F32 f32, F64 f64
);
