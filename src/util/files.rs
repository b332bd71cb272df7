//! Reading people's files, and writing ours so that a crash leaves the old or the new.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use tokio::task::JoinError;

use super::text;

pub const MIB: u64 = 1 << 20;
const PRIVATE_MODE: u32 = 0o700;
const GROUP_AND_OTHERS: u32 = 0o077;
/// As on Linux. It ends a loop of links.
const MAX_SYMLINKS: u32 = 40;

/// Runs file work on another thread, since a stalled disk would otherwise stop the whole bot. A panic
/// goes on in the caller.
pub async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work)
        .await
        .map_err(JoinError::try_into_panic)
    {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and the caller goes with it.
        Err(Err(_cancelled)) => std::future::pending().await,
    }
}

/// A settings, agent, skill or notes file as text with `\n` line ends.
pub fn read_text(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let file = fs::File::open(path)?;
    let mut bytes = Vec::new();
    file.take(MIB + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MIB {
        return Err(io::Error::other(
            "it is over the limit of 1 MiB; make it smaller",
        ));
    }
    let Some(text) = text::decode(&bytes) else {
        return Err(io::Error::other("it is not text; save it as UTF-8"));
    };
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Like `read_text`, with a missing file counting as empty.
pub fn read_optional(path: &Path) -> io::Result<String> {
    match read_text(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
        result => result,
    }
}

/// Replaces a file, or what a symlink leads to, and keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = real_path(path);
    let folder = path.parent().unwrap_or(Path::new("."));
    fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// Makes sure that the folder exists, and if possible that only its owner can enter it.
pub fn private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(PRIVATE_MODE)
        .create(path)?;
    // One that Docker or a person made is usually open to all. If it is not ours, that is their
    // choice.
    if fs::metadata(path)?.mode() & GROUP_AND_OTHERS != 0 {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(PRIVATE_MODE));
    }
    Ok(())
}

/// The visible entries of a folder, in name order. A missing folder has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = fs::read_dir(folder) else {
        return Vec::new();
    };
    let mut paths: Vec<PathBuf> = entries
        .flatten()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

/// Where an absolute path leads after `..` and symlinks, whether or not anything is there yet.
pub fn real_path(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    let mut links_left = MAX_SYMLINKS;
    follow(&mut real, path, &mut links_left);
    real
}

/// For comparing paths where a difference in case must not open a way round, since some file
/// systems ignore it.
pub fn lowercase(path: &Path) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

/// Moves `real` along `path`.
fn follow(real: &mut PathBuf, path: &Path, links_left: &mut u32) {
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => {
                real.pop();
            }
            part => real.push(part),
        }
        if *links_left > 0
            && let Ok(target) = fs::read_link(&real)
        {
            *links_left -= 1;
            real.pop();
            follow(real, &target, links_left);
        }
    }
}

/// A SQLite database's own path, and those of the files that it keeps beside it.
pub fn of_database(database: &Path) -> [PathBuf; 3] {
    ["", "-wal", "-shm"].map(|ending| {
        let mut path = database.as_os_str().to_owned();
        path.push(ending);
        path.into()
    })
}

/// What to tell someone whose folder or file cannot be written.
pub fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> String {
    let path = path.display();
    let uid = rustix::process::geteuid().as_raw();
    format!(
        "Cannot write to {path} as uid {uid}: {cause}. Give that user write access, or free some \
         disk space."
    )
}
