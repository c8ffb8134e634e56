//! Packed rows.

use pinfeed::{OnFault, Packing};

use super::*;

#[test]
fn a_batch_has_positions_boundaries_and_a_mask_that_leaves_out_prompts() {
    let examples = vec![
        Document::new(vec![1, 2, 3, 4]).with_prompt(2),
        Document::new(Vec::new()),
        Document::new(vec![5, 6, 7, 8, 9]).with_prompt(4),
        Document::new(vec![10, 11]),
    ];
    let batch = |packing: Packing| {
        let rows = Lanes::from_dataset(examples.clone()).pack(packing.padding(-1));
        let batch = LaneLoader::builder(rows)
            .lanes(1)
            .batch_size(9)
            .build(Host)
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .unwrap();
        assert_eq!(batch.tokens.shape(), [2, 6]);
        let mask = String::from_iter(batch.loss_mask.as_slice().iter().map(|&is| if is { 'x' } else { '.' }));
        let [tokens, positions] = [batch.tokens, batch.positions].map(|tensor| tensor.as_slice().to_vec());
        (tokens, positions, mask, batch.cu_seqlens.as_slice().to_vec(), batch.max_seqlen)
    };
    let tokens = vec![1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, -1];
    let positions = vec![0, 1, 2, 3, 0, 1, 0, 1, 2, 0, 1, 0];
    assert_eq!(
        batch(Packing::concatenated(6)),
        (tokens, positions, "..xx....x.x.".into(), vec![0, 4, 6, 9, 11, 12], 4)
    );
    let tokens = vec![1, 2, 3, 4, 10, 11, 5, 6, 7, 8, 9, -1];
    let positions = vec![0, 1, 2, 3, 0, 1, 0, 1, 2, 3, 4, 0];
    assert_eq!(
        batch(Packing::best_fit(6)),
        (tokens, positions, "..xx.x....x.".into(), vec![0, 4, 6, 11, 12], 5)
    );
}

fn packed(documents: Lanes<Document>, packing: Packing) -> Vec<PackedRow> {
    let builder = LaneLoader::builder(documents.pack(packing)).map(|row, _| OnHost(row));
    builder
        .lanes(2)
        .batch_size(64)
        .on_fault(OnFault::Skip)
        .build(Host)
        .unwrap()
        .iter()
        .flat_map(Result::unwrap)
        .collect()
}

#[test]
fn no_token_is_lost_and_best_fit_keeps_documents_whole_with_little_padding() {
    for longest in [40, 256, 512] {
        let source = documents(numbers(20_000), longest);
        let tokens = |rows: &[PackedRow]| {
            sorted(rows.iter().flat_map(PackedRow::tokens).map(|&id| id.into()).collect())
        };
        let [joined, fitted] =
            [Packing::concatenated(512), Packing::best_fit(512)].map(|way| packed(source.clone(), way));
        let lens = (0..20_000).map(|n| 1 + pinfeed::Rng::new(n).below(longest));
        assert_eq!(joined.iter().map(|row| row.tokens().len()).sum::<usize>(), lens.sum::<usize>());
        assert_eq!(fitted.iter().flat_map(|row| row.tokens().chunk_by(|a, b| a == b)).count(), 20_000);
        assert!(longest > 40 || tokens(&joined) == tokens(&fitted));
        assert!(
            (fitted.len() as f64) < 1.01 * joined.len() as f64,
            "{} rows for {}",
            fitted.len(),
            joined.len()
        );
    }
}

#[test]
fn a_document_that_is_longer_than_a_row_is_bad_or_truncated() {
    let source =
        Lanes::from_dataset(vec![Document::new(vec![1; 9]).with_prompt(7), Document::new(vec![2; 4])]);
    let tokens =
        |packing| Vec::from_iter(packed(source.clone(), packing).iter().map(|row| row.tokens().to_vec()));
    assert_eq!(tokens(Packing::best_fit(4)), [[2; 4]]);
    assert_eq!(tokens(Packing::best_fit(4).truncate(true)), [[1; 4], [2; 4]]);
    let strict = LaneLoader::builder(source.clone().pack(Packing::best_fit(4))).build(Host).unwrap();
    assert!(
        strict.iter().find_map(Result::err).unwrap().to_string().starts_with("sample 0: it has 9 tokens")
    );
    assert!(refusal(LaneLoader::builder(source.pack(Packing::concatenated(0)))).contains("from 1 to"));
}
