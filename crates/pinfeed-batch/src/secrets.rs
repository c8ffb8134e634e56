//! Keeping what grants access out of messages.

use std::borrow::Cow;

/// `text` without the user, the password and the query of any URL in it.
pub fn without_secrets(text: &str) -> Cow<'_, str> {
    let Some((start, addresses)) = text.split_once("://") else { return text.into() };
    let mut clean = String::from(start);
    for rest in addresses.split("://") {
        let is_web = ["http", "https"].iter().any(|scheme| clean.to_ascii_lowercase().ends_with(scheme));
        let host = rest.split(['/', '?', ' ']).next().unwrap_or_default();
        let rest = &rest[host.rfind('@').map_or(0, |at| at + 1)..];
        // What follows an address in a sentence is no part of its query.
        let query_at = |at: usize| {
            rest[at..]
                .split([' ', '"', '\n'])
                .next()
                .unwrap_or_default()
                .trim_end_matches([':', ',', ';', ')', '\''])
        };
        // An address may have spaces, and an object's name may have a question mark.
        let is_query =
            |&at: &usize| query_at(at).contains('=') || is_web && !rest[..at].contains([' ', '\n']);
        let query = rest.match_indices('?').map(|(at, _)| at).find(is_query).unwrap_or(rest.len());
        clean.extend(["://", &rest[..query], &rest[query + query_at(query).len()..]]);
    }
    clean.into()
}

#[cfg(test)]
mod tests {
    use super::without_secrets;

    #[test]
    fn only_the_secrets_of_urls_go() {
        for (text, clean) in [
            ("https://a.b/c.tar?sig=x/y&k=1: gone", "https://a.b/c.tar: gone"),
            ("(HTTP://me:pw@a.b/c@d) and \"http://e/f?g\"", "(HTTP://a.b/c@d) and \"http://e/f\""),
            ("s3://bucket/what?.jpg", "s3://bucket/what?.jpg"),
            ("http://h/a (1).tar?sig=x: why? So", "http://h/a (1).tar: why? So"),
            ("s3://key:x@b/c and az://b/c?sig=x", "s3://b/c and az://b/c"),
            ("why? é://", "why? é://"),
        ] {
            assert_eq!(without_secrets(text), clean);
        }
    }
}
