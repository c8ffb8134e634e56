//! Memory that the ranks on one machine find by a name, and that ends with the last of them.
//!
//! The first rank makes an anonymous file and listens on an abstract socket of that name, which only one
//! process can. The others connect, only to learn its process number, and open its file through `/proc`.
//! Nothing is ever sent or accepted, so no rank waits for another. Neither the file nor the socket has
//! a path, so a rank that is killed leaves nothing behind.

use std::fs::File;
use std::io;

pub struct SharedMemory {
    /// It began as zeros, and its length cannot change.
    pub file: File,
    #[cfg(target_os = "linux")]
    _socket: std::os::fd::OwnedFd,
}

/// Joins the `len` bytes called `name` among this user's processes, or else makes them.
#[cfg(target_os = "linux")]
pub fn share(name: String, len: u64) -> io::Result<SharedMemory> {
    use std::{fs, thread, time::Duration};

    use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};
    use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};
    use rustix::process::{Resource, geteuid, getrlimit};

    /// A rank may be caught between binding and listening, or as it ends.
    const TRIES: usize = 100;
    const PAUSE: Duration = Duration::from_millis(5);

    // Passing this limit is a signal, not an error.
    if getrlimit(Resource::Fsize).current.is_some_and(|limit| limit < len) {
        return Err(io::Error::other("`ulimit -f` is below the budget"));
    }
    let address = SocketAddrUnix::new_abstract_name(format!("{name}-{}", geteuid().as_raw()).as_bytes())?;
    let link = format!("/memfd:{name} (deleted)");
    let attempt = || {
        let flags = SocketFlags::CLOEXEC | SocketFlags::NONBLOCK;
        let socket = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, flags, None)?;
        if net::bind(&socket, &address).is_ok() {
            let file = File::from(memfd_create(&name, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
            file.set_len(len)?;
            fcntl_add_seals(&file, SealFlags::SHRINK | SealFlags::GROW)?;
            net::listen(&socket, i32::MAX)?;
            return Ok(SharedMemory { file, _socket: socket });
        }
        net::connect(&socket, &address)?;
        let first = net::sockopt::socket_peercred(&socket)?;
        if first.uid != geteuid() {
            return Err(io::Error::other("another user has taken its name"));
        }
        let is_named =
            |path: &std::path::Path| path.read_link().is_ok_and(|target| target.as_os_str() == &*link);
        let mut paths = fs::read_dir(format!("/proc/{}/fd", first.pid.as_raw_nonzero()))?
            .flatten()
            .map(|entry| entry.path());
        let path = paths.find(|path| is_named(path)).ok_or(io::ErrorKind::NotFound)?;
        let file = File::options().read(true).write(true).open(path)?;
        // The other process may have closed the descriptor meanwhile, and opened something else under its number.
        let own = format!("/proc/self/fd/{}", std::os::fd::AsRawFd::as_raw_fd(&file));
        if !is_named(own.as_ref()) || file.metadata()?.len() != len {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(SharedMemory { file, _socket: socket })
    };
    for _ in 1..TRIES {
        match attempt() {
            Ok(memory) => return Ok(memory),
            Err(_) => thread::sleep(PAUSE),
        }
    }
    attempt()
}

#[cfg(not(target_os = "linux"))]
pub fn share(_: String, _: u64) -> io::Result<SharedMemory> {
    Err(io::ErrorKind::Unsupported.into())
}
