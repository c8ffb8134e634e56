//! The client and the key that a URL stands for.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use object_store::http::HttpBuilder;
use object_store::path::Path as Key;
use object_store::{ClientOptions, ObjectStore, RetryConfig};

use super::runtime::shared;
use super::transport::{Connector, explain, kept};
use super::{credentials, hub};
use crate::url;

pub struct Location {
    pub store: Arc<dyn ObjectStore>,
    pub key: Key,
    /// What its stamps hash, in one spelling.
    pub identity: PathBuf,
}

impl Location {
    pub fn of(url: &Path) -> io::Result<Self> {
        let (scheme, rest) = url::split(url).ok_or(io::ErrorKind::InvalidInput)?;
        let (shared, identity) = (shared()?, url::identity(url));
        let (address, client) = match scheme {
            "hf" => (hub::Place::of(rest)?.file(), hub::client()?),
            "http" | "https" => (format!("{scheme}://{rest}"), kept(&shared.web, ClientOptions::new)?),
            _ => return Self::in_bucket(scheme, rest),
        };
        // The address is the store's own, so that it is sent as it was given.
        let builder = HttpBuilder::new().with_url(address).with_http_connector(Connector::Shared(client));
        let store = Arc::new(builder.with_retry(no_retries()).build().map_err(explain)?);
        Ok(Self { store, key: Key::default(), identity })
    }

    fn in_bucket(scheme: &str, rest: &str) -> io::Result<Self> {
        let (bucket, key) = rest.split_once('/').unwrap_or((rest, ""));
        if bucket.is_empty()
            || !bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._$".contains(&byte))
        {
            return Err(io::Error::other(
                "a bucket's name has letters, digits, dots, dashes and underscores",
            ));
        }
        let (name, key) = (format!("{scheme}://{bucket}"), Key::parse(resolved(key)).map_err(explain)?);
        let identity = format!("{name}/{key}").into();
        let mut stores = shared()?.stores.lock();
        let store = match stores.get(&name) {
            Some(store) => store.clone(),
            None => stores
                .entry(name)
                .or_insert(credentials::connect(scheme, bucket, no_retries()).map_err(explain)?)
                .clone(),
        };
        Ok(Self { store, key, identity })
    }
}

/// The transport has tried all that helps.
fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

/// A key as a file system would take it, since a manifest may say `./a.jpg` or `../b/a.jpg`.
fn resolved(key: &str) -> String {
    let mut parts = Vec::new();
    for part in key.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}
