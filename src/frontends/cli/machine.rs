//! Which model and window suit this machine's memory.

use std::{fs, process::Command};

use crate::util::files::MIB;

const GIB: u64 = 1024 * MIB;

/// A model and its window, as the settings have them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Suggestion {
    pub model: &'static str,
    pub window: &'static str,
}

/// That of the starter settings, which fits 8 GB.
pub const USUAL: Suggestion = Suggestion {
    model: "qwen3.5:4b",
    window: "8k",
};

/// A machine's memory, in bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    main: u64,
    /// That of the largest NVIDIA GPU, or 0.
    gpu: u64,
}

impl Memory {
    /// None on a system that does not tell.
    pub fn find() -> Option<Self> {
        let query = ["--query-gpu=memory.total", "--format=csv,noheader,nounits"];
        let gpu = largest_number("nvidia-smi", &query).unwrap_or(0) * MIB;
        let main = main_on_linux().or_else(|| largest_number("sysctl", &["-n", "hw.memsize"]))?;
        Some(Self { main, gpu })
    }

    /// Each limit lies below a common size, since a system keeps some memory to itself. Without a
    /// GPU a larger model would fit, but be too slow.
    pub fn suggestion(self) -> Suggestion {
        let (model, window) = match (self.gpu / GIB, self.main / GIB) {
            (11.., _) => ("qwen3.5:9b", "16k"),
            (7.., _) | (0, 14..) => (USUAL.model, "16k"),
            (5.., _) | (_, 7..) => return USUAL,
            (_, 5..) => ("qwen3.5:2b", "8k"),
            _ => ("qwen3.5:2b", "4k"),
        };
        Suggestion { model, window }
    }

    pub fn describe(self) -> String {
        let main = format!("{} GB of memory", self.main.div_ceil(GIB));
        match self.gpu.div_ceil(GIB) {
            0 => main,
            gpu => format!("{main} and a GPU with {gpu} GB"),
        }
    }
}

fn main_on_linux() -> Option<u64> {
    let all = fs::read_to_string("/proc/meminfo").ok()?;
    let total = all
        .lines()
        .find_map(|line| line.strip_prefix("MemTotal:"))?;
    let kibibytes: u64 = total.split_whitespace().next()?.parse().ok()?;
    Some(kibibytes * 1024)
}

fn largest_number(program: &str, args: &[&str]) -> Option<u64> {
    let output = Command::new(program).args(args).output().ok()?;
    let printed = String::from_utf8_lossy(&output.stdout);
    printed
        .lines()
        .filter_map(|line| line.trim().parse().ok())
        .max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_memory_gets_a_larger_window_and_only_a_gpu_a_larger_model() {
        let suggested = |main: u64, gpu: u64| {
            let memory = Memory {
                main: main * MIB,
                gpu: gpu * MIB,
            };
            let Suggestion { model, window } = memory.suggestion();
            format!("{model} {window}")
        };
        assert_eq!(suggested(3800, 0), "qwen3.5:2b 4k");
        assert_eq!(suggested(7800, 0), "qwen3.5:4b 8k");
        assert_eq!(suggested(64_000, 0), "qwen3.5:4b 16k");
        assert_eq!(suggested(64_000, 6144), "qwen3.5:4b 8k");
        assert_eq!(suggested(7800, 12_288), "qwen3.5:9b 16k");
    }
}
