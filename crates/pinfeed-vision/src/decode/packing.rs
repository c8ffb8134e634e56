//! A row of values as TIFF, PNG and PNM store it, and as this machine holds it.

use pinfeed_core::DType;

/// How a row's values are stored.
#[derive(Clone, Copy, PartialEq)]
pub struct Packing {
    /// The smallest type that holds them.
    pub dtype: DType,
    /// Those of a value. Fewer than its type has are unsigned, and packed with the highest bit first.
    pub bits: usize,
    pub is_big_endian: bool,
}

impl Packing {
    /// Of unsigned values of 1 to 32 bits, or 64.
    pub fn unsigned(bits: usize, is_big_endian: bool) -> Self {
        let dtype = match bits {
            ..=8 => DType::U8,
            9..=16 => DType::U16,
            17..=32 => DType::U32,
            _ => DType::U64,
        };
        Self { dtype, bits, is_big_endian }
    }

    /// The bytes of a row of `count` values.
    pub fn row_bytes(self, count: usize) -> usize {
        (count * self.bits).div_ceil(8)
    }

    pub fn is_packed(self) -> bool {
        self.bits < 8 * self.dtype.size()
    }

    /// Whether the stored bytes are this machine's values.
    pub fn is_native(self) -> bool {
        !self.is_packed() && (self.bits == 8 || self.is_big_endian == cfg!(target_endian = "big"))
    }

    /// The first `count` values of `row`, which are in `room` unless they [are native](Self::is_native).
    pub fn values<'a>(self, row: &'a [u8], count: usize, room: &'a mut Vec<u8>) -> &'a [u8] {
        if self.is_native() {
            return &row[..count * self.dtype.size()];
        }
        self.unpack(row, count, room);
        room
    }

    /// Sets `values` to the first `count` of `row`.
    pub fn unpack(self, row: &[u8], count: usize, values: &mut Vec<u8>) {
        let size = self.dtype.size();
        values.clear();
        if self.is_packed() {
            return self.widen(row, count, values);
        }
        values.extend(&row[..count * size]);
        match size {
            _ if self.is_native() => {}
            2 => swap::<2>(values),
            4 => swap::<4>(values),
            _ => swap::<8>(values),
        }
    }

    fn widen(self, row: &[u8], count: usize, values: &mut Vec<u8>) {
        let (mut bytes, mut held, mut held_bits) = (row.iter(), 0_u64, 0);
        for _ in 0..count {
            while held_bits < self.bits {
                held = held << 8 | u64::from(*bytes.next().unwrap_or(&0));
                held_bits += 8;
            }
            held_bits -= self.bits;
            let value = held >> held_bits & ((1 << self.bits) - 1);
            match self.dtype {
                DType::U8 => values.push(value as u8),
                DType::U16 => values.extend((value as u16).to_ne_bytes()),
                _ => values.extend((value as u32).to_ne_bytes()),
            }
        }
    }
}

fn swap<const N: usize>(values: &mut [u8]) {
    values.as_chunks_mut::<N>().0.iter_mut().for_each(|value| value.reverse());
}
