//! Confines a command: Landlock for files, and seccomp for the sockets that Landlock leaves open.

#[cfg(target_os = "linux")]
mod linux;

use std::path::PathBuf;

#[cfg(target_os = "linux")]
pub use self::linux::{confine, probe, shut_in};
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::{confine, probe, shut_in};

/// What a command may reach, besides the system's own programs and libraries.
#[cfg_attr(
    not(target_os = "linux"),
    expect(dead_code, reason = "there is nothing to enforce it")
)]
pub struct Confinement {
    /// None leaves files unconfined.
    pub writable: Option<Vec<PathBuf>>,
    pub readable: Vec<PathBuf>,
    /// These stay unreadable even if they lie in a readable folder, or one of the system's.
    pub private: Vec<PathBuf>,
    pub network: bool,
}

#[cfg(not(target_os = "linux"))]
mod unsupported {
    use std::io;

    use tokio::process::Command;

    use super::Confinement;

    const WHY: &str = "only Linux has Landlock";

    pub fn probe() -> Result<(), String> {
        Err(WHY.to_owned())
    }

    pub fn shut_in() {}

    pub fn confine(_: &mut Command, _: &Confinement) -> io::Result<()> {
        Err(io::Error::other(WHY))
    }
}
