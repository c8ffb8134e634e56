//! A folder to run the program in, and readers for what it writes there.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;
use tempfile::TempDir;

pub struct Sandbox(TempDir);

pub struct Printed {
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, Deserialize)]
pub struct Listed {
    pub batch: usize,
    pub index: usize,
    pub source: String,
}

pub struct Npy {
    pub header: String,
    pub bytes: Vec<u8>,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The program, with arguments that are split at spaces, and outside any launcher.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_pinfeed"));
        command.current_dir(self.0.path()).args(arguments.split(' '));
        for variable in ["RANK", "OMPI_COMM_WORLD_RANK", "SLURM_STEP_NUM_TASKS"] {
            command.env_remove(variable);
        }
        command
    }

    #[track_caller]
    pub fn exits(&self, status: i32, arguments: &str) -> Printed {
        let output = self.command(arguments).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        assert_eq!(output.status.code(), Some(status), "pinfeed {arguments}\n{stdout}{stderr}");
        Printed { stdout, stderr }
    }

    #[track_caller]
    pub fn run(&self, arguments: &str) -> Printed {
        self.exits(0, arguments)
    }

    /// Checks that the program ends with `status`, and says `cause` on stderr.
    #[track_caller]
    pub fn refuses(&self, status: i32, arguments: &str, cause: &str) {
        let stderr = self.exits(status, arguments).stderr;
        assert!(stderr.contains(cause), "pinfeed {arguments}: no {cause:?} in {stderr:?}");
    }

    pub fn listing(&self, out: &str) -> Vec<Listed> {
        let text = self.read(&format!("{out}/samples.jsonl"));
        serde_json::Deserializer::from_slice(&text).into_iter().map(Result::unwrap).collect()
    }

    pub fn indices(&self, out: &str) -> Vec<usize> {
        self.listing(out).iter().map(|sample| sample.index).collect()
    }

    /// Every file in a folder, by name.
    pub fn files(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let names = fs::read_dir(self.path(folder)).unwrap().map(|entry| entry.unwrap().file_name());
        let names = names.map(|name| name.into_string().unwrap());
        names.map(|name| (name.clone(), self.read(&format!("{folder}/{name}")))).collect()
    }

    pub fn npy(&self, name: &str) -> Npy {
        let file = self.read(name);
        assert!(file.starts_with(b"\x93NUMPY\x01\x00"));
        let start = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
        assert_eq!((start % 64, file[start - 1]), (0, b'\n'));
        Npy { header: str::from_utf8(&file[10..start]).unwrap().trim().into(), bytes: file[start..].into() }
    }

    /// Each exported sample's index, and its bytes in `field`, in order.
    pub fn rows(&self, out: &str, field: &str) -> Vec<(usize, Vec<u8>)> {
        let mut rows = Vec::new();
        for batch in self.listing(out).chunk_by(|a, b| a.batch == b.batch) {
            let bytes = self.npy(&format!("{out}/{:06}.{field}.npy", batch[0].batch)).bytes;
            let each = bytes.chunks(bytes.len() / batch.len());
            rows.extend(batch.iter().zip(each).map(|(sample, row)| (sample.index, row.to_vec())));
        }
        rows
    }

    pub fn labels(&self, out: &str) -> Vec<i64> {
        self.rows(out, "label")
            .into_iter()
            .map(|(_, row)| i64::from_ne_bytes(row.try_into().unwrap()))
            .collect()
    }
}
