use pinfeed_core::Rng;
use pinfeed_simd::InstructionSet;

use super::Conversion;
use crate::DType;

fn conversions() -> impl Iterator<Item = Conversion> {
    let usual = ([0.017_124_75, 0.017_507, 300.0], [-2.117_904, -2.035_714_3, 1e-7]);
    // These reach infinity, the subnormals of f16 and of f32, and ties in both 16-bit types.
    let extreme = ([-3e36, 1e-7, 1e-41], [0.0; 3]);
    let ties = ([1.0; 3], [2048.0, 256.0, -0.0]);
    [usual, extreme, ties].into_iter().flat_map(|map| [(1, map), (3, map)]).flat_map(
        |(channels, (scale, shift))| {
            let floats = [DType::F32, DType::F16, DType::BF16]
                .map(|dtype| Conversion::affine(dtype, channels, scale, shift));
            let all = floats.into_iter().chain([Conversion::identity(channels)]).map(Result::unwrap);
            all.flat_map(|conversion| [conversion, conversion.channels_last(true)])
        },
    )
}

fn look_up(conversion: &Conversion, pixels: &[u8]) -> Vec<u8> {
    let (table, size, channels) = (conversion.table(), conversion.output.size(), conversion.channels);
    let mut order: Vec<usize> = (0..pixels.len()).collect();
    if !conversion.channels_last {
        order.sort_by_key(|at| at % channels);
    }
    order
        .iter()
        .flat_map(|&at| &table[(at % channels * 256 + usize::from(pixels[at])) * size..][..size])
        .copied()
        .collect()
}

#[test]
fn every_instruction_set_gives_the_tables_values() {
    let mut rng = Rng::new(1);
    for conversion in conversions() {
        let every_level = (0..=255).flat_map(|level| vec![level; conversion.channels]).collect();
        let random =
            (0..70).map(|count| (0..count * conversion.channels).map(|_| rng.next_u64() as u8).collect());
        for pixels in random.chain([every_level]).collect::<Vec<Vec<u8>>>() {
            let expected = look_up(&conversion, &pixels);
            // One of these offsets is aligned for streamed stores.
            let mut buffer = vec![0; expected.len() + 32];
            for set in InstructionSet::available() {
                for (offset, bypass_cache) in [(0, false), (1, false), (0, true), (16, true)] {
                    let row = &mut buffer[offset..][..expected.len()];
                    row.fill(0xaa);
                    conversion.apply_with(set, &pixels, row, bypass_cache);
                    assert_eq!(row, expected, "{set}, {conversion:?}");
                }
            }
        }
    }
}

#[test]
fn the_table_holds_the_affine_map() {
    let table = Conversion::affine(DType::F32, 3, [2.0, 3.0, 4.0], [-1.0, 0.5, 0.0]).unwrap().table();
    let entry = |channel: usize, level: usize| {
        bytemuck::pod_read_unaligned::<f32>(&table[(channel * 256 + level) * 4..][..4])
    };
    assert_eq!([entry(0, 0), entry(1, 10), entry(2, 255)], [-1.0, 30.5, 1020.0]);
}

#[test]
fn impossible_conversions_are_refused() {
    assert!(Conversion::identity(4).is_err());
    assert!(Conversion::affine(DType::I64, 3, [1.0; 3], [0.0; 3]).is_err());
    assert!(Conversion::affine(DType::F32, 3, [f32::INFINITY; 3], [0.0; 3]).is_err());
}
