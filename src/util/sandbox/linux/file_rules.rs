//! The Landlock rules: which files a command may read and write.

use std::{
    os::fd::OwnedFd,
    path::{Path, PathBuf},
};

use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};

use super::{Confinement, Failure};
use crate::util::files;

/// Older kernels enforce the part that they know.
const NEWEST_ABI: ABI = ABI::V6;
const SYSTEM_FOLDERS: [&str; 11] = [
    "/bin",
    "/sbin",
    "/usr",
    "/lib",
    "/lib32",
    "/lib64",
    "/etc",
    "/opt",
    "/nix/store",
    "/run/systemd/resolve",
    "/run/current-system",
];
const HARMLESS_FILES: [&str; 7] = [
    "/dev/zero",
    "/dev/random",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/loadavg",
    "/proc/uptime",
];

/// The rules, ready to enforce. None if files are left unconfined.
pub fn ruleset(confinement: &Confinement) -> Result<Option<OwnedFd>, Failure> {
    let Some(mut writable) = confinement.writable.clone() else {
        return Ok(None);
    };
    writable.push("/dev/null".into());
    let readable = readable_paths(confinement);

    let everything = AccessFs::from_all(NEWEST_ABI);
    let reading = AccessFs::from_read(NEWEST_ABI);
    let all_but_making_devices = everything & !(AccessFs::MakeBlock | AccessFs::MakeChar);
    let ruleset = Ruleset::default()
        .handle_access(everything)?
        .scope(Scope::from_all(NEWEST_ABI))?
        .create()?
        .add_rules(path_beneath_rules(readable, reading))?
        .add_rules(path_beneath_rules(writable, all_but_making_devices))?;
    match ruleset.into() {
        Some(descriptor) => Ok(Some(descriptor)),
        None => Err("Landlock is not available".into()),
    }
}

/// Binds this thread to rules that allow no file.
pub fn forbid_all() -> Result<(), Failure> {
    Ruleset::default()
        .handle_access(AccessFs::from_all(NEWEST_ABI))?
        .scope(Scope::from_all(NEWEST_ABI))?
        .create()?
        .restrict_self()?;
    Ok(())
}

fn readable_paths(confinement: &Confinement) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for folder in SYSTEM_FOLDERS {
        let folder = files::real_path(Path::new(folder));
        paths.extend(public_parts(&folder, &confinement.private));
    }
    paths.extend(HARMLESS_FILES.map(PathBuf::from));
    for folder in &confinement.readable {
        paths.extend(public_parts(folder, &confinement.private));
    }
    paths
}

/// Landlock cannot make exceptions, so a folder that holds something private is allowed entry by
/// entry.
fn public_parts(path: &Path, private: &[PathBuf]) -> Vec<PathBuf> {
    if private.iter().any(|private| private == path) {
        return Vec::new();
    }
    if !private.iter().any(|private| private.starts_with(path)) {
        return vec![path.to_owned()];
    }
    let mut parts = Vec::new();
    for entry in files::entries(path) {
        if !entry.is_symlink() {
            parts.extend(public_parts(&entry, private));
        }
    }
    parts
}
