//! The report as text.

use std::fmt;
use std::time::Duration;

use bytesize::ByteSize;

use super::{Memory, Report, Stages};
use crate::SourceShare;
use crate::meter::on_one_line;

/// How many of the bad samples are printed. The report's value lists more.
const PRINTED_FAULTS: usize = 5;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let waited = 100.0 * self.wait_fraction;
        write!(
            f,
            "{:.0} samples/s, {waited:.1}% waiting for data. Limited by {}: {}.",
            self.samples_per_s, self.verdict, self.advice
        )?;

        let waits = &self.waits;
        let [elapsed, first, p50, p99, worst] =
            [self.elapsed_s, waits.first_s, waits.p50_s, waits.p99_s, waits.worst_s].map(time);
        line(
            f,
            "loop",
            format_args!(
                "{} steps in {elapsed}; waited {first} for the first, then p50 {p50}, p99 {p99}, worst {worst}",
                self.batches
            ),
        )?;

        let Stages { read_s, user_code_s, decode_s, copy_s } = self.stages;
        let [read, user_code, decode, copy] = [read_s, user_code_s, decode_s, copy_s].map(time);
        line(f, "stages", format_args!("read {read}, user code {user_code}, decode {decode}, copy {copy}"))?;
        line(
            f,
            "cpu",
            format_args!(
                "{} on {} workers, {} in the whole process",
                time(self.worker_cpu_s),
                self.workers,
                time(self.process_cpu_s)
            ),
        )?;
        write_memory(f, &self.memory)?;

        let slowest = self.slowest.iter().take(3).map(|sample| {
            let name = sample.name.as_deref().map_or_else(|| format!("sample {}", sample.index), on_one_line);
            format!("{name} ({})", time(sample.seconds))
        });
        list(f, "slowest", slowest)?;
        let counts = self.counts.iter().filter(|(_, count)| **count > 0);
        list(f, "counts", counts.map(|(name, count)| format!("{} {count}", name.replace('_', " "))))?;
        for SourceShare { name, weight, share, passes, .. } in &self.sources {
            let (name, share, weight) = (on_one_line(name), 100.0 * share, 100.0 * weight);
            line(
                f,
                "source",
                format_args!("{name}: {share:.1}% for a weight of {weight:.1}%, {passes:.2} passes"),
            )?;
        }
        if self.fault_count > 0 {
            line(f, "faults", format_args!("{} bad samples were skipped or replaced", self.fault_count))?;
        }
        for fault in self.faults.iter().take(PRINTED_FAULTS) {
            line(f, "", on_one_line(&fault.to_string()))?;
        }
        self.warnings.iter().try_for_each(|warning| line(f, "warning", on_one_line(warning)))
    }
}

fn write_memory(f: &mut fmt::Formatter<'_>, memory: &Memory) -> fmt::Result {
    let of_sources = memory.source_bytes.iter().map(|(name, &bytes)| (name.as_str(), bytes));
    let own = [("ring", memory.ring_bytes), ("pinned", memory.pinned_bytes), ("GPU", memory.device_bytes)];
    let parts = own.into_iter().chain(of_sources).filter(|(_, bytes)| *bytes > 0);
    let parts: Vec<_> = parts.map(|(name, bytes)| format!("{name} {}", ByteSize(bytes))).collect();
    let held = if parts.is_empty() { "no batch in flight".into() } else { parts.join(", ") };
    line(f, "memory", format_args!("loader: {held} ({})", trend(memory.loader_growth_per_s)))?;
    line(
        f,
        "",
        format_args!(
            "rest of the process: {} ({})",
            ByteSize(memory.other_bytes),
            trend(memory.other_growth_per_s)
        ),
    )?;
    let (mapped, cached) = (ByteSize(memory.mapped_file_bytes), ByteSize(memory.page_cache_bytes));
    line(f, "", format_args!("reclaimable: {mapped} of mapped files, {cached} of page cache on the machine"))
}

fn line(f: &mut fmt::Formatter<'_>, label: &str, text: impl fmt::Display) -> fmt::Result {
    write!(f, "\n  {label:8} {text}")
}

fn list(f: &mut fmt::Formatter<'_>, label: &str, entries: impl Iterator<Item = String>) -> fmt::Result {
    let entries: Vec<_> = entries.collect();
    if entries.is_empty() { Ok(()) } else { line(f, label, entries.join(", ")) }
}

fn time(seconds: f64) -> String {
    format!("{:.1?}", Duration::try_from_secs_f64(seconds).unwrap_or_default())
}

fn trend(per_second: f64) -> String {
    match ByteSize(per_second.abs() as u64) {
        rate if rate < ByteSize::kib(1) => "steady".into(),
        rate => format!("{}{rate} a second", if per_second > 0.0 { '+' } else { '-' }),
    }
}
