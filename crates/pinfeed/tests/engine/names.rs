//! pinfeed's names beside those of other libraries. Most of what is tested here is that it compiles.

#[test]
fn the_prelude_leaves_write_to_the_standard_library() {
    use std::io::Write;

    use pinfeed::prelude::*;
    let mut bytes = Vec::<u8>::new();
    assert_eq!((bytes.write(b"ab").unwrap(), Vec::write(&mut bytes, b"c").unwrap()), (2, 1));
    assert_eq!(
        Loader::builder(bytes).batch_size(3).build(Host).unwrap().iter().next().unwrap().unwrap().to_vec(),
        b"abc"
    );
}

#[test]
fn the_traits_and_aliases_go_with_anyhow_and_ndarray() {
    use anyhow::*;
    use ndarray_0_17::*;
    use pinfeed::traits::*;
    use pinfeed::{Host, SampleContext, SampleStream};

    // `Loader::builder` would not compile through this.
    type Loader = pinfeed::Loader<f32, Host>;
    fn noisy(value: f32, ctx: &mut SampleContext) -> f32 {
        value + ctx.index() as f32
    }

    let values: Array<f32, Ix1> = Array::ones(3);
    let loader: Loader = pinfeed::loader(values.to_vec().into_dataset().map_items(|value| value * 2.0))
        .map(noisy)
        .batch_size(3)
        .build(Host)
        .unwrap();
    assert_eq!(
        Context::context(loader.iter().next(), "no batch").unwrap().unwrap().to_vec(),
        [2.0, 3.0, 4.0]
    );
    assert_eq!(
        pinfeed::StreamLoader::builder(SampleStream::new(0..3_u8)).build(Host).unwrap().feed().count(),
        3
    );
    #[cfg(feature = "files")]
    assert!(pinfeed::DataArray::<u8>::open("no such file.npy").is_err());
}
