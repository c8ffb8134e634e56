//! CIFAR's binary batches: records of one or two label bytes and a picture, with no header.

use super::Member;
use crate::array::Records;
use crate::array::reader::RowReader;
use crate::array::stored::Region;

pub(in crate::array) const IMAGE_SHAPE: [usize; 3] = [3, 32, 32];

/// Each label's name and number of classes.
const CIFAR_10: &[(&str, u8)] = &[("labels", 10)];
const CIFAR_100: &[(&str, u8)] = &[("coarse", 20), ("fine", 100)];

/// With no signature to go by, a file is a batch if its length and all its labels fit.
pub(super) fn members(file: &Region) -> Result<Vec<Member>, String> {
    match (batch(file, CIFAR_10), batch(file, CIFAR_100)) {
        (Ok(members), Err(_)) | (Err(_), Ok(members)) => Ok(members),
        (Ok(_), Ok(_)) => Err("it reads as both CIFAR-10 and CIFAR-100".into()),
        (Err(ten), Err(hundred)) => Err(format!("as CIFAR-10, {ten}; as CIFAR-100, {hundred}")),
    }
}

fn batch(file: &Region, labels: &[(&str, u8)]) -> Result<Vec<Member>, String> {
    let records = labels.iter().fold(Records::new(), |records, (name, _)| records.field::<u8>(name, &[]));
    let mut fields = records.field::<u8>("images", &IMAGE_SHAPE).place(file)?;
    for ((_, stored), &(_, classes)) in fields.iter().zip(labels) {
        let rows = RowReader::new(stored.clone())?;
        for record in 0..rows.len() {
            let label = rows.read(record).map_err(|error| error.reason().to_string())?[0];
            if label >= classes {
                return Err(format!("record {record} has the label {label}, of {classes} classes"));
            }
        }
    }
    fields.rotate_right(1);
    Ok(fields.into_iter().map(|(name, stored)| Member::ready(name, Ok(stored))).collect())
}
