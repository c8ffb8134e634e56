//! Data sets on the Hugging Face Hub.

use std::path::Path;
use std::{env, fs, io};

use http::{HeaderMap, HeaderValue, header};
use object_store::ClientOptions;
use object_store::client::{HttpClient, HttpRequestBody};
use serde_json::Value;

use super::runtime::{self, shared};
use super::transport::{explain, kept};
use crate::fetcher::Job;
use crate::{Entry, url};

/// Each page lists 1,000.
const MAX_PAGES: usize = 100_000;

/// The parts of `hf://datasets/OWNER/NAME@REVISION/PATH`, escaped for a web address.
pub struct Place {
    repository: String,
    revision: String,
    path: String,
}

impl Place {
    pub fn of(rest: &str) -> io::Result<Self> {
        let mut parts = rest.splitn(4, '/');
        let (Some("datasets"), Some(owner), Some(name)) = (parts.next(), parts.next(), parts.next()) else {
            return Err(io::Error::other(
                "give hf://datasets/OWNER/NAME/PATH, with @REVISION after NAME if need be",
            ));
        };
        let (name, revision) = name.split_once('@').unwrap_or((name, "main"));
        let revision =
            if revision == "~parquet" { "refs/convert/parquet" } else { &revision.replace("%2F", "/") };
        let escaped = |text: &str| url::escaped(text.as_bytes());
        Ok(Self {
            repository: escaped(&format!("{owner}/{name}")),
            revision: escaped(revision).replace('/', "%2F"),
            path: escaped(parts.next().unwrap_or_default().trim_matches('/')),
        })
    }

    pub fn file(&self) -> String {
        format!("{}/datasets/{}/resolve/{}/{}", endpoint(), self.repository, self.revision, self.path)
    }

    fn folder(&self) -> String {
        let address =
            format!("{}/api/datasets/{}/tree/{}/{}", endpoint(), self.repository, self.revision, self.path);
        address.trim_end_matches('/').into()
    }
}

fn endpoint() -> String {
    env::var("HF_ENDPOINT").as_deref().unwrap_or("https://huggingface.co").trim_end_matches('/').into()
}

/// It sends the token, but not on to another host that it is redirected to.
pub fn client() -> io::Result<HttpClient> {
    kept(&shared()?.hub, || {
        let home = env::var_os("HF_HOME")
            .map(Into::into)
            .or_else(|| Some(env::home_dir()?.join(".cache/huggingface")));
        let token = env::var("HF_TOKEN").ok().or_else(|| fs::read_to_string(home?.join("token")).ok());
        let bearer = token.and_then(|token| HeaderValue::try_from(format!("Bearer {}", token.trim())).ok());
        let headers = HeaderMap::from_iter(bearer.map(|bearer| (header::AUTHORIZATION, bearer)));
        ClientOptions::new().with_default_headers(headers)
    })
}

pub fn list(folder: &Path) -> io::Result<Vec<Entry>> {
    let (_, rest) = url::split(folder).ok_or(io::ErrorKind::InvalidInput)?;
    let (mut address, client) = (Place::of(rest)?.folder(), client()?);
    let pages = async move {
        let mut entries = Vec::new();
        for _ in 0..MAX_PAGES {
            let request = http::Request::get(address).body(HttpRequestBody::empty()).map_err(explain)?;
            let (head, body) = client.execute(request).await.map_err(explain)?.into_parts();
            let page: Vec<Value> = serde_json::from_slice(&body.bytes().await.map_err(explain)?)?;
            entries.extend(page.iter().filter_map(|entry| {
                let name = entry["path"].as_str()?.rsplit('/').next()?.into();
                Some(Entry { name, is_folder: entry["type"] == "directory", stamp: None })
            }));
            let Some(next) = next_page(&head.headers) else { return Ok(entries) };
            address = next?;
        }
        Err(io::Error::other(format!("the listing has more than {MAX_PAGES} pages")))
    };
    Job::alone(|job| runtime::run(job, pages))
}

fn next_page(headers: &HeaderMap) -> Option<io::Result<String>> {
    let link =
        headers.get(header::LINK)?.to_str().ok()?.split(',').find(|link| link.contains("rel=\"next\""))?;
    let address = link.split_once('<')?.1.split_once('>')?.0;
    // The token goes with the request.
    let is_ours = address.starts_with(&format!("{}/", endpoint()));
    Some(if is_ours {
        Ok(address.into())
    } else {
        Err(io::Error::other("the listing goes on at another host"))
    })
}
