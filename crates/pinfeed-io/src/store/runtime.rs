//! The threads that drive the connections.

use std::collections::HashMap;
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use object_store::ObjectStore;
use object_store::client::HttpClient;
use parking_lot::Mutex;
use tokio::runtime::{Builder, Runtime};

use crate::fetcher::{Cost, Job};

/// How often a waiting thread asks whether its read is still wanted.
const CHECK_EVERY: Duration = Duration::from_millis(100);

tokio::task_local! {
    /// Where the requests of the running task are counted.
    pub static COST: Arc<Cost>;
}

/// What a process shares. A forked child has none of the threads, and makes its own.
pub struct Shared {
    process: u32,
    runtime: Runtime,
    /// By scheme and bucket.
    pub stores: Mutex<HashMap<String, Arc<dyn ObjectStore>>>,
    pub web: OnceLock<HttpClient>,
    pub hub: OnceLock<HttpClient>,
}

pub fn shared() -> io::Result<&'static Shared> {
    static SHARED: Mutex<Option<&Shared>> = Mutex::new(None);
    let (mut shared, process) = (SHARED.lock(), std::process::id());
    if let Some(own) = shared.filter(|shared| shared.process == process) {
        return Ok(own);
    }
    // The program may have chosen its own already.
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, and the provider that does needs cmake"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // One thread serves about eight that decode.
    let threads = std::thread::available_parallelism().map_or(1, |cores| cores.get().div_ceil(8).min(16));
    let runtime = Builder::new_multi_thread()
        .worker_threads(threads)
        .thread_name("pinfeed-net")
        .enable_all()
        .build()?;
    let (stores, web, hub) = Default::default();
    Ok(shared.insert(Box::leak(Box::new(Shared { process, runtime, stores, web, hub }))))
}

/// Waits for `work`, which is dropped with its connections if the job is cancelled.
pub fn run<T: Send + 'static>(
    job: &Job<'_>,
    work: impl Future<Output = io::Result<T>> + Send + 'static,
) -> io::Result<T> {
    let (sender, outcome) = mpsc::sync_channel(1);
    let work = Box::pin(work);
    let task =
        shared()?.runtime.spawn(COST.scope(job.cost.clone(), async move { drop(sender.send(work.await)) }));
    loop {
        match outcome.recv_timeout(CHECK_EVERY) {
            Ok(outcome) => return outcome,
            Err(RecvTimeoutError::Disconnected) => {
                return Err(io::Error::other("the server's answer made no sense"));
            }
            Err(RecvTimeoutError::Timeout) if (job.is_cancelled)() => {
                task.abort();
                return Err(io::Error::other("the read was cancelled"));
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
}
