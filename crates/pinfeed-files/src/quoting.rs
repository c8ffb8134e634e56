//! Text from a user's files, made fit for a message.

/// The first few names, quoted, for a message.
pub fn name_list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 24;
    let mut list: Vec<_> = names.iter().take(SHOWN).map(|name| excerpt(name.as_ref())).collect();
    if names.len() > SHOWN {
        list.push(format!("and {} more", names.len() - SHOWN));
    }
    list.join(", ")
}

/// The start of some text from a file, quoted and with control characters escaped, for a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
