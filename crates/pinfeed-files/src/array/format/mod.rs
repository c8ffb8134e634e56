//! Telling a file's format from its content, and listing the arrays in it.
//!
//! An error here is the cause alone. The caller names the file and the array.

mod archive;
pub(super) mod cifar;
mod document;
mod idx;
mod inflate;
mod member;
mod npy;
mod numpy_pickle;
mod pickle;
mod pickle_file;
mod pickled;
mod pickled_rows;
mod python;
mod safetensors;
mod torch;

use std::path::Path;
use std::sync::Arc;

use super::layout::Layout;
use super::stored::{Region, Stored};
use crate::{Blob, identify_impostor, identify_packing};
use archive::Entry;
pub(super) use member::Member;
use member::ready;
use pickle::Pickle;

/// Enough for every signature, and for the whole header of an IDX file.
const HEAD_BYTES: u64 = 1024;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Npy,
    Idx,
    Gzip,
    Zip,
    Safetensors,
    Pickle,
}

impl Format {
    fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            _ if head.starts_with(npy::SIGNATURE) => Self::Npy,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            // Before the short signatures, since it begins with a length that may look like one.
            _ if safetensors::has_signature(head) => Self::Safetensors,
            [0x1F, 0x8B, 8, ..] => Self::Gzip,
            _ if idx::signature(head).is_some() => Self::Idx,
            _ if Pickle::has_signature(head) => Self::Pickle,
            _ => return None,
        })
    }

    fn members(self, file: &Region) -> Result<Vec<Member>, String> {
        match self {
            Self::Npy => npy_members(file),
            Self::Idx => idx_array(file).map(only),
            Self::Gzip => gzipped_members(file),
            Self::Zip => zip_members(file),
            Self::Safetensors => safetensors::members(file),
            Self::Pickle => pickle_file::pickle_members(file),
        }
    }
}

fn only(stored: Stored) -> Vec<Member> {
    vec![Member::new(None, ready(Ok(stored)))]
}

/// The arrays of `file`, of which at least one is listed.
pub(super) fn members(path: &Path, file: &Region) -> Result<Vec<Member>, String> {
    let head = file.head(HEAD_BYTES)?;
    let is_bin = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("bin"));
    let members = match Format::of(&head) {
        // CIFAR's batches have no signature, and their first pixels may spell another format's.
        Some(format) if is_bin => format.members(file).or_else(|cause| cifar::members(file).or(Err(cause))),
        Some(format) => format.members(file),
        None if pickle_file::has_old_protocol(&head, file)? => Err(pickle_file::OLD_PROTOCOL.into()),
        None => cifar::members(file).map_err(|as_cifar| unknown(&head, is_bin.then_some(as_cifar))),
    }?;
    if !members.iter().any(|member| member.is_listed) {
        let refusal = members.iter().find_map(|member| Some((member.name(), member.load().err()?)));
        let detail = refusal.map(|(name, cause)| format!("; as for {name:?}, {cause}"));
        return Err(format!("it holds no arrays{}", detail.unwrap_or_default()));
    }
    Ok(members)
}

fn unknown(head: &[u8], as_cifar: Option<String>) -> String {
    const UNKNOWN: &str =
        "it is not .npy, .npz, safetensors, IDX, a torch.save file, a pickle or a CIFAR batch";
    const RAW: &str = "open raw values with `Records` or `Tokens`";
    if let Some(packing) = identify_packing(head) {
        return format!("it is {packing}, and no array file; unpack or convert it");
    }
    match (identify_impostor(head), as_cifar) {
        (Some(impostor), _) => impostor.to_string(),
        (None, Some(as_cifar)) => format!("{UNKNOWN} ({as_cifar}); {RAW}"),
        (None, None) => format!("{UNKNOWN}; {RAW}"),
    }
}

pub(crate) fn is_npy(file: &Blob) -> bool {
    file.read(0..npy::SIGNATURE.len() as u64).is_ok_and(|head| *head == *npy::SIGNATURE)
}

/// Refuses a file that plainly is something other than raw values.
///
/// Raw values may begin like anything, so a short signature counts only if the rest bears it out.
pub(super) fn check_is_raw(file: &Region) -> Result<(), String> {
    let head = file.head(HEAD_BYTES)?;
    match Format::of(&head) {
        Some(Format::Gzip) if inflate::is_gzip(file) => Err("it is compressed with gzip; unpack it".into()),
        // A pickle is read whole to be parsed, which is too much to spend on two bytes that match by chance.
        Some(Format::Pickle) if !pickle_file::may_be_pickle(file)? => Ok(()),
        Some(format)
            if format == Format::Npy || format.members(file).is_ok_and(|found| !found.is_empty()) =>
        {
            Err("it has a header, and so is not raw values; open it with `Array` or `ArrayFile`".into())
        }
        // Raw values are hardly ever text, while what stands in for a failed download always is.
        _ => match identify_impostor(&head) {
            Some(impostor) if !head.is_empty() && !head.contains(&0) => Err(impostor.to_string()),
            _ => Ok(()),
        },
    }
}

fn npy_members(file: &Region) -> Result<Vec<Member>, String> {
    let layout = npy_layout(|count| file.head(count))?;
    let next = file.part(layout.end, npy::SIGNATURE.len() as u64);
    let mut members = only(file.place(layout)?);
    if next.map(|next| next.head(next.len())).transpose()?.as_deref() == Some(npy::SIGNATURE) {
        let warning = "several arrays were saved to it in turn, and only the first is read; \
                       join them with `np.concatenate` and save once";
        members[0].warning = Some(warning.into());
    }
    Ok(members)
}

/// Parses a header, given a way to read the first bytes of its file.
fn npy_layout<B: AsRef<[u8]>>(head: impl Fn(u64) -> Result<B, String>) -> Result<Layout, String> {
    let length = npy::header_length(head(HEAD_BYTES)?.as_ref())?;
    npy::parse(head(length as u64)?.as_ref())
}

fn idx_array(file: &Region) -> Result<Stored, String> {
    let layout = idx::parse(&file.head(HEAD_BYTES)?)?;
    if layout.end < file.len() {
        return Err(format!(
            "its IDX header accounts for {} bytes, and there are {}",
            layout.end,
            file.len()
        ));
    }
    file.place(layout)
}

/// The header comes first, so that no more is inflated than it declares.
fn gzipped_members(file: &Region) -> Result<Vec<Member>, String> {
    let head = inflate::head(inflate::gzip(file), HEAD_BYTES)?;
    let layout = match Format::of(&head) {
        Some(Format::Npy) => npy_layout(|count| inflate::head(inflate::gzip(file), count))?,
        Some(Format::Idx) => idx::parse(&head)?,
        Some(Format::Pickle) => return pickle_file::gzipped_members(file),
        _ => return Err("it is compressed with gzip, and holds neither IDX nor .npy nor a pickle of protocol 2 or later; unpack it".into()),
    };
    Region::from(inflate::exactly(inflate::gzip(file), file.len(), layout.end)?).place(layout).map(only)
}

fn zip_members(file: &Region) -> Result<Vec<Member>, String> {
    let entries = archive::entries(file)?;
    if let Some(folder) = entries.iter().find_map(|entry| pickle_file::folder(&entry.name)) {
        return pickle_file::zip_members(folder.to_owned(), entries);
    }
    let member = |entry: Entry| {
        let name = entry.name.strip_suffix(".npy")?.to_owned();
        let load = move || {
            // The header comes first, so that a member that cannot be used is not inflated.
            let layout = npy_layout(|count| entry.head(count))?.within(entry.length)?;
            entry.content()?.place(layout)
        };
        Some(Member::new(Some(name), Arc::new(load)))
    };
    Ok(entries.into_iter().filter_map(member).collect())
}
