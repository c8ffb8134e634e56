//! URLs, which travel as paths.

use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

const SCHEMES: [&str; 6] = ["s3", "gs", "az", "hf", "http", "https"];

/// What a file's name cannot have as it is in a web address.
const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The scheme in lower case and what follows its `://`, if `path` is a URL.
#[inline]
pub fn split(path: &Path) -> Option<(&'static str, &str)> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let len = bytes.iter().take(6).position(|&byte| byte == b':')?;
    let scheme = SCHEMES.into_iter().find(|scheme| bytes[..len].eq_ignore_ascii_case(scheme.as_bytes()))?;
    Some((scheme, path.to_str()?[len..].strip_prefix("://")?))
}

/// Whether `path` is a URL.
#[inline]
pub fn is_url(path: &Path) -> bool {
    split(path).is_some()
}

/// Whether it is on a web server, which cannot list a folder.
pub fn is_web(path: &Path) -> bool {
    matches!(split(path), Some(("http" | "https", _)))
}

/// `path` as messages may give it: with no password and no query.
pub fn shown(path: &Path) -> PathBuf {
    let Some((scheme, rest)) = split(path).filter(|_| is_web(path)) else { return path.into() };
    let (place, _) = split_query(rest);
    let user = place.split('/').next().and_then(|host| host.rfind('@')).map_or(0, |at| at + 1);
    format!("{scheme}://{}", &place[user..]).into()
}

/// What tells one object from another: a web address with its query, less what only signs it and changes with time.
#[cfg_attr(not(feature = "remote"), allow(dead_code))]
pub(crate) fn identity(path: &Path) -> PathBuf {
    const SIGNATURES: [&str; 4] = ["x-amz-signature", "x-goog-signature", "signature", "sig"];
    const SIGNING: &str = "x-amz-algorithm x-amz-credential x-amz-date x-amz-expires x-amz-security-token \
        x-goog-algorithm x-goog-credential x-goog-date x-goog-expires awsaccesskeyid googleaccessid expires policy \
        key-pair-id se st skt ske";
    let query =
        path.to_str().filter(|_| is_web(path)).map_or("", |url| split_query(url).1.trim_start_matches('?'));
    let name = |pair: &str| pair.split('=').next().unwrap_or_default().to_ascii_lowercase();
    let is_signed = query.split('&').any(|pair| SIGNATURES.contains(&&*name(pair)));
    let signs =
        |pair: &str| is_signed && SIGNING.split(' ').chain(SIGNATURES).any(|signing| signing == name(pair));
    let mut identity = shown(path).into_os_string();
    query
        .split('&')
        .filter(|pair| !pair.is_empty() && !signs(pair))
        .for_each(|pair| identity.push(format!("?{pair}")));
    identity.into()
}

/// As `Path::join`, where either may be a URL. A web folder's query goes on to its files.
pub fn join(folder: &Path, name: &Path) -> PathBuf {
    let Some((scheme, rest)) = split(folder).filter(|_| !is_url(name)) else {
        return if is_url(name) { name.into() } else { folder.join(name) };
    };
    let (place, query) = if is_web(folder) { split_query(rest) } else { (rest, "") };
    // A name that starts at the root starts at the host's or the bucket's, and never at this machine's.
    let place = if name.has_root() {
        place.split('/').next().unwrap_or_default()
    } else {
        place.trim_end_matches('/')
    };
    let name = if is_web(folder) {
        escaped(name.as_os_str().as_encoded_bytes()).into()
    } else {
        name.to_string_lossy()
    };
    format!("{scheme}://{place}/{}{query}", name.trim_start_matches('/')).into()
}

/// The folder that holds a file.
pub fn parent(path: &Path) -> PathBuf {
    let (place, query) = path.to_str().filter(|_| is_web(path)).map_or((path, ""), |url| {
        let (place, query) = split_query(url);
        (Path::new(place), query)
    });
    let mut folder = place.parent().unwrap_or(Path::new("")).as_os_str().to_owned();
    folder.push(query);
    folder.into()
}

pub(crate) fn escaped(name: &[u8]) -> String {
    percent_encode(name, NOT_IN_A_PATH).to_string()
}

fn split_query(url: &str) -> (&str, &str) {
    url.split_at(url.find('?').unwrap_or(url.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_stays_a_name_in_a_web_address() {
        let beside = |file: &str, name: &str| join(&parent(file.as_ref()), name.as_ref()).into_os_string();
        assert_eq!(beside("http://h/d/m.csv?s=a/b", "x/a b#?%.jpg"), "http://h/d/x/a%20b%23%3F%25.jpg?s=a/b");
        assert_eq!(beside("s3://b/m.csv", "a b?.jpg"), "s3://b/a b?.jpg");
        assert_eq!(beside("data/m.csv", "HTTPS://h/a.jpg"), "HTTPS://h/a.jpg");
        assert_eq!(beside("m.csv", "s3:a.jpg"), "s3:a.jpg");
        assert_eq!(beside("s3://b/d/m.csv", "/tmp/a.jpg"), "s3://b/tmp/a.jpg");
    }

    #[test]
    fn a_query_tells_objects_apart_and_a_new_signature_does_not() {
        let of = |query| identity(format!("http://h/get?{query}").as_ref());
        assert!(of("id=1") != of("id=2") && of("st=1") != of("st=2") && of("id=1&sig=a") != of("id=2&sig=a"));
        assert_eq!(of("id=1&X-Amz-Date=1&X-Amz-Signature=a"), of("id=1&X-Amz-Date=2&X-Amz-Signature=b"));
    }
}
