//! Averaging tensors over the ranks of one machine. tch has no `torch.distributed`, so they go through a socket
//! to rank 0 and back. A large model needs NCCL in this file's place; the loader stays as it is.

use std::io::{self, Read, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result};
use pinfeed::Launch;
use tch::Tensor;

/// How long a rank waits for another to start.
const PATIENCE: Duration = Duration::from_secs(60);

pub enum Peers {
    /// Rank 0 has the others in the order of their ranks, so that every run rounds its sums alike.
    Leader(Vec<UnixStream>),
    Follower(UnixStream),
}

impl Peers {
    pub fn meet(launch: &Launch, socket: &Path) -> Result<Self> {
        let peers = match launch.rank() {
            0 => Self::lead(launch.world(), socket),
            rank => Self::follow(rank, socket),
        };
        peers.with_context(|| format!("the {} ranks did not meet at {}", launch.world(), socket.display()))
    }

    fn lead(world: usize, socket: &Path) -> io::Result<Self> {
        // A run that was killed while meeting has left its socket.
        if socket.exists() {
            fs::remove_file(socket)?;
        }
        let listener = UnixListener::bind(socket)?;
        listener.set_nonblocking(true)?;
        let mut others = Vec::new();
        for _ in 1..world {
            let ((mut stream, _), mut rank) = (patiently(|| listener.accept())?, [0; size_of::<usize>()]);
            stream.read_exact(&mut rank)?;
            others.push((usize::from_ne_bytes(rank), stream));
        }
        fs::remove_file(socket)?;
        others.sort_by_key(|(rank, _)| *rank);
        Ok(Self::Leader(others.into_iter().map(|(_, stream)| stream).collect()))
    }

    fn follow(rank: usize, socket: &Path) -> io::Result<Self> {
        let mut stream = patiently(|| UnixStream::connect(socket))?;
        stream.write_all(&rank.to_ne_bytes())?;
        Ok(Self::Follower(stream))
    }

    /// Overwrites each tensor with its mean over the ranks.
    pub fn average(&mut self, tensors: &mut [Tensor]) -> Result<()> {
        for tensor in tensors {
            let mut values = Vec::try_from(tensor.flatten(0, -1))?;
            self.exchange(&mut values).context("another rank has stopped; start them all again to resume")?;
            tensor.copy_(&Tensor::from_slice(&values).view_as(tensor));
        }
        Ok(())
    }

    fn exchange(&mut self, values: &mut [f32]) -> io::Result<()> {
        match self {
            Self::Leader(others) => {
                let (world, mut theirs) = (others.len() as f32 + 1.0, vec![0.0_f32; values.len()]);
                for other in others.iter_mut() {
                    other.read_exact(bytemuck::cast_slice_mut(&mut theirs))?;
                    values.iter_mut().zip(&theirs).for_each(|(sum, value)| *sum += value);
                }
                values.iter_mut().for_each(|sum| *sum /= world);
                others.iter_mut().try_for_each(|other| other.write_all(bytemuck::cast_slice(values)))
            }
            Self::Follower(leader) => {
                leader.write_all(bytemuck::cast_slice(values))?;
                leader.read_exact(bytemuck::cast_slice_mut(values))
            }
        }
    }
}

fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match attempt() {
            Err(_) if start.elapsed() < PATIENCE => thread::sleep(Duration::from_millis(20)),
            outcome => return outcome,
        }
    }
}
