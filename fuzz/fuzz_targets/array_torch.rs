//! Any bytes as a tensor's offset, shape and strides in `torch.save`'s archive, and as changes to a file in its older
//! format, which has no sums.

#![no_main]

use pinfeed_fuzz::array::{edited, read_ends, zip};

/// A call that makes a tensor, as far as its first argument: a storage of 16 floats.
const CALL: &[u8] =
    b"\x80\x02ctorch._utils\n_rebuild_tensor_v2\n((U\x07storagectorch\nFloatStorage\nU\x010U\x03cpuK\x10tQ";
const ARGUMENTS: &[u8] = b"K\x01K\x03K\x02\x86K\x04K\x02\x86";
const LEGACY: &[u8] =
    include_bytes!("../../crates/pinfeed-files/tests/arrays/fixtures/pickles/views_legacy.pt");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for arguments in [bytes, &edited(ARGUMENTS, bytes)] {
        let pickle = [CALL, arguments, b"tR."].concat();
        read_ends(b"", &zip(&[("a/data.pkl", &pickle), ("a/data/0", &[7; 64])]));
    }
    read_ends(b"", &edited(LEGACY, bytes));
});
