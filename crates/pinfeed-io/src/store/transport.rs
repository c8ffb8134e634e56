//! Seeing one request through: past busy servers, stalls and broken answers.
//!
//! `object_store` gets only whole, good answers from here, for listings and tokens as for data. So every error is
//! worded here, and none quotes the server's page, which may repeat a key or a signature.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};
use std::{error, io, iter};

use futures_util::StreamExt;
use http::response::Parts;
use http::{Method, StatusCode, header};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use parking_lot::Mutex;
use pinfeed_core::internal::without_secrets;
use tokio::time::{sleep, timeout};

use super::runtime::COST;
use crate::file::MAX_LOOSE_FILE;
use crate::options::settings;

/// A request that gets no byte for this long is made again. The time doubles with each stall, up to the second.
const STALL: [Duration; 2] = [Duration::from_secs(3), Duration::from_secs(48)];
/// The pause before the next try, which doubles likewise. A random half to all of it is taken.
const PAUSE: [Duration; 2] = [Duration::from_millis(50), Duration::from_secs(4)];
/// A host that has never answered is more likely misspelt than down.
const PATIENCE_WITH_A_STRANGER: Duration = Duration::from_secs(2);

static HAVE_ANSWERED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// The headers by which each cloud's metadata service is asked.
const FOR_METADATA: [&str; 4] =
    ["x-aws-ec2-metadata-token-ttl-seconds", "x-aws-ec2-metadata-token", "metadata-flavor", "metadata"];

/// Gives `object_store` a [`Transport`].
#[derive(Debug)]
pub enum Connector {
    New { may_ask_metadata: bool },
    Shared(HttpClient),
}

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        match *self {
            Self::Shared(ref client) => Ok(client.clone()),
            Self::New { may_ask_metadata } => {
                let options = options.clone().with_timeout_disabled().with_allow_http(true);
                let client = ReqwestConnector::default().connect(&options)?;
                Ok(HttpClient::new(Transport { client, may_ask_metadata }))
            }
        }
    }
}

/// The client in `place`, which is made on first use.
pub fn kept(place: &OnceLock<HttpClient>, options: impl FnOnce() -> ClientOptions) -> io::Result<HttpClient> {
    if let Some(client) = place.get() {
        return Ok(client.clone());
    }
    let client = Connector::New { may_ask_metadata: false }.connect(&options()).map_err(explain)?;
    Ok(place.get_or_init(|| client).clone())
}

#[derive(Debug)]
struct Transport {
    client: HttpClient,
    may_ask_metadata: bool,
}

enum Failure {
    Stalled,
    /// With the pause that the server asks for.
    Passing(String, Duration),
    Lasting(io::Error),
}

#[async_trait::async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let (began, mut stall, mut pause) = (Instant::now(), STALL[0], PAUSE[0]);
        let failed = |error| HttpError::new(HttpErrorKind::Unknown, error);
        if !self.may_ask_metadata && FOR_METADATA.iter().any(|&name| request.headers().contains_key(name)) {
            let cause = "the credentials are incomplete, and the cloud's metadata address may not be asked";
            return Err(failed(io::Error::new(io::ErrorKind::PermissionDenied, cause)));
        }
        loop {
            let (cause, asked) = match self.attempt(request.clone(), stall).await {
                Ok(response) => return Ok(response),
                Err(Failure::Lasting(error)) => return Err(failed(error)),
                Err(Failure::Passing(cause, asked)) => (cause, asked),
                Err(Failure::Stalled) => {
                    stall = STALL[1].min(2 * stall);
                    ("the server has stalled".into(), Duration::ZERO)
                }
            };
            let mut patience = settings().options.patience;
            // A stall may have hit the very first request.
            if !HAVE_ANSWERED.lock().contains(host_of(&request)) && stall != 2 * STALL[0] {
                patience = patience.min(PATIENCE_WITH_A_STRANGER);
            }
            let Some(left) = patience.checked_sub(began.elapsed()) else {
                return Err(failed(io::Error::other(format!(
                    "{cause}, after {:.0?} of trying",
                    began.elapsed()
                ))));
            };
            let _ = COST.try_with(|cost| cost.retries.fetch_add(1, Relaxed));
            let share = 0.5 + (RandomState::new().hash_one(began) % 1000) as f64 / 2000.0;
            sleep(pause.mul_f64(share).max(asked).min(left)).await;
            pause = PAUSE[1].min(2 * pause);
        }
    }
}

impl Transport {
    async fn attempt(&self, request: HttpRequest, stall: Duration) -> Result<HttpResponse, Failure> {
        let (host, is_head) = (host_of(&request).to_owned(), request.method() == Method::HEAD);
        let is_ranged = request.headers().contains_key(header::RANGE);
        let _ = COST.try_with(|cost| cost.requests.fetch_add(1, Relaxed));
        let response =
            timeout(stall, self.client.execute(request)).await.or(Err(Failure::Stalled))?.map_err(broken)?;
        HAVE_ANSWERED.lock().insert(host);

        let (head, body) = response.into_parts();
        let refuse = |cause: &str| Failure::Lasting(io::Error::other(cause));
        if is_ranged && head.status == StatusCode::OK {
            return Err(refuse("the server ignores `Range`, so no part of a file can be read from it"));
        }
        let len = text_of(&head, "content-length")
            .and_then(|len| len.parse().ok())
            .filter(|_| !is_head)
            .unwrap_or(0);
        let (mut chunks, mut bytes) = (body.bytes_stream(), Vec::new());
        loop {
            if len.max(bytes.len()) as u64 > MAX_LOOSE_FILE {
                return Err(refuse("the object is over 2 GiB, which is the most for one sample"));
            }
            bytes
                .try_reserve_exact(len.saturating_sub(bytes.len()))
                .map_err(|_| refuse("there is no memory for it"))?;
            let Some(chunk) = timeout(stall, chunks.next()).await.or(Err(Failure::Stalled))? else { break };
            let chunk = chunk.map_err(broken)?;
            let _ = COST.try_with(|cost| cost.bytes.fetch_add(chunk.len() as u64, Relaxed));
            bytes.extend_from_slice(&chunk);
        }
        if head.status.is_success() {
            Ok(HttpResponse::from_parts(head, bytes.into()))
        } else {
            Err(refusal(&head, &bytes))
        }
    }
}

fn host_of(request: &HttpRequest) -> &str {
    request.uri().authority().map_or("", |authority| authority.as_str())
}

fn text_of<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name)?.to_str().ok()
}

fn causes<'a>(
    error: &'a (dyn error::Error + 'static),
) -> impl Iterator<Item = &'a (dyn error::Error + 'static)> {
    iter::successors(Some(error), |error| error.source())
}

fn broken(error: HttpError) -> Failure {
    let cause = causes(&error).last().map(ToString::to_string).unwrap_or_default();
    Failure::Passing(format!("the connection failed: {}", without_secrets(&cause)), Duration::ZERO)
}

fn refusal(head: &Parts, page: &[u8]) -> Failure {
    let page = String::from_utf8_lossy(page);
    let code =
        page.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>")).map(|(code, _)| code);
    let code = code.filter(|code| code.len() < 64 && code.bytes().all(|byte| byte.is_ascii_alphabetic()));
    let answer = format!(
        "the server answers {}{}",
        head.status,
        code.map_or(String::new(), |code| format!(" ({code})"))
    );
    let (kind, cause) = match (head.status.as_u16(), text_of(head, "x-amz-bucket-region")) {
        (408 | 429 | 500 | 502..=504, _) => {
            let seconds = text_of(head, "retry-after").and_then(|seconds| seconds.parse().ok());
            return Failure::Passing(answer, Duration::from_secs(seconds.unwrap_or(0)));
        }
        (404 | 410, _) => (io::ErrorKind::NotFound, format!("there is no such object: {answer}")),
        (401 | 403, _) => {
            (io::ErrorKind::PermissionDenied, format!("access is denied, so check the credentials: {answer}"))
        }
        (412 | 416, _) => {
            (io::ErrorKind::Other, format!("the object is empty, or has been changed: {answer}"))
        }
        (301 | 400, Some(region)) => {
            (io::ErrorKind::Other, format!("{answer}; the bucket is in AWS_REGION={region}"))
        }
        _ => (io::ErrorKind::Other, answer),
    };
    Failure::Lasting(io::Error::new(kind, cause))
}

/// Our own words for `error` if they are inside it, and else its own.
pub fn explain(error: impl error::Error + 'static) -> io::Error {
    match causes(&error).find_map(|cause| cause.downcast_ref::<io::Error>()) {
        Some(ours) => io::Error::new(ours.kind(), ours.to_string()),
        None => io::Error::other(without_secrets(&error.to_string())),
    }
}
