//! Matching the wanted names with those in a file.

/// For each wanted name, its position among the names `found`. No position is given out twice.
///
/// The exact spelling wins. Failing that, letter case, spaces and punctuation do not count.
pub fn locate(wanted: &[&str], found: &[impl AsRef<str>]) -> Result<Vec<Option<usize>>, String> {
    let mut positions = vec![None; wanted.len()];
    for matches in [str::eq, same_name] {
        for (slot, name) in wanted.iter().enumerate() {
            if positions[slot].is_some() {
                continue;
            }
            let mut candidates = (0..found.len())
                .filter(|&at| matches(name, found[at].as_ref()) && !positions.contains(&Some(at)));
            let (first, second) = (candidates.next(), candidates.next());
            if let (Some(first), Some(second)) = (first, second) {
                let (first, second) = (found[first].as_ref(), found[second].as_ref());
                return Err(format!(
                    "both {first:?} and {second:?} could be the column {name:?}; rename one"
                ));
            }
            positions[slot] = first;
        }
    }
    Ok(positions)
}

pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    a == b || letters(a).next().is_some() && letters(a).eq(letters(b))
}
