use pinfeed::{FieldBatch, Padded, Ragged, Record, from_fn};

use super::*;

fn records<const VARYING: bool>(record: fn(usize) -> Record<VARYING>) -> LoaderBuilder<Record<VARYING>> {
    pinfeed::loader(from_fn(3, record)).batch_size(3)
}

#[test]
fn every_kind_of_field_arrives_by_its_name_and_in_its_order() {
    let record = |index: usize| {
        let tokens = vec![7_i64; index];
        Record::varying()
            .with("text", index.to_string())
            .with("inner", Record::new().with("x", [index as f32; 2]))
            .with("masked", Padded::new(tokens.clone(), -1).with_mask())
            .with("ragged", Ragged(tokens))
            .with(String::from("odd"), (index == 1).then_some(5_u8))
    };
    let batch = records(record).build(Host).unwrap().iter().next().unwrap().unwrap();
    let (names, fields): (Vec<_>, Vec<_>) = batch.into_iter().unzip();
    assert_eq!(names, ["text", "inner", "masked", "ragged", "odd"]);

    use FieldBatch as Of;
    let [Of::Text(text), Of::Record(inner), Of::Masked(masked), Of::Ragged(ragged), Of::Optional(odd)] =
        &fields[..]
    else {
        panic!("{fields:?}")
    };
    let Some(Of::Tensor(x)) = inner.get("x") else { panic!("{inner:?}") };
    assert_eq!(text, &["0", "1", "2"]);
    assert_eq!(x.try_as_slice::<f32>().unwrap(), [0.0, 0.0, 1.0, 1.0, 2.0, 2.0]);
    assert_eq!(masked.values.try_as_slice::<i64>().unwrap(), [-1, -1, 7, -1, 7, 7]);
    assert_eq!(masked.mask.as_slice(), [false, false, true, false, true, true]);
    assert_eq!(ragged.offsets.as_slice(), [0, 0, 1, 3]);
    assert_eq!(
        (odd.values.as_ref().unwrap().as_bytes(), odd.present.as_slice()),
        (&[0, 5, 0][..], &[false, true, false][..])
    );
}

#[test]
fn records_that_do_not_fit_together_are_errors() {
    let other_name = |index| Record::new().with(if index == 2 { "b" } else { "a" }, 1_i64);
    assert_says(&first_error(records(other_name)), &["sample 2", "\"b\"", "\"a\""]);
    let other_type =
        |index| if index == 1 { Record::new().with("a", 1_f32) } else { Record::new().with("a", 1_i64) };
    assert_says(&first_error(records(other_type)), &["sample 1", "f32", "i64"]);
    assert_says(
        &first_error(records(|_| Record::new().with("a", 1_u8).with("a", 2_u8))),
        &["two fields called \"a\""],
    );
    assert_says(&first_error(records(|_| Record::new().with("a", Some(1_u8)))), &["`Record::varying()`"]);
}
