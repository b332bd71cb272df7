//! Reading people's files, and writing ours so that a crash leaves the old or the new.

use std::{
    fs,
    io::{self, Read, Write},
    os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt},
    path::{Component, Path, PathBuf},
};

use super::text;

pub const MIB: u64 = 1 << 20;

/// A settings, agent, skill or notes file as text with `\n` line ends.
pub fn read_text(path: &Path) -> io::Result<String> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    fs::File::open(path)?
        .take(MIB + 1)
        .read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MIB {
        return Err(io::Error::other(
            "it is over the limit of 1 MiB; make it smaller",
        ));
    }
    let text =
        text::decode(&bytes).ok_or_else(|| io::Error::other("it is not text; save it as UTF-8"))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// Like `read_text`, with a missing file counting as empty.
pub fn read_optional(path: &Path) -> io::Result<String> {
    read_text(path).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(String::new())
        } else {
            Err(error)
        }
    })
}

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

pub fn private_folder(path: &Path) -> io::Result<()> {
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)?;
    // One that Docker or a person made is usually open to all. If it is not ours, that is their choice.
    if fs::metadata(path)?.mode() & 0o077 != 0 {
        let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
    }
    Ok(())
}

/// The visible entries of a folder, in name order. A missing folder has none.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let all = fs::read_dir(folder).into_iter().flatten().flatten();
    let visible = all.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = visible.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Where an absolute path leads after `..` and symlinks, whether or not anything is there yet.
pub fn real_path(path: &Path) -> PathBuf {
    fn follow(mut real: PathBuf, path: &Path, hops_left: &mut u32) -> PathBuf {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(real.pop()),
                part => real.push(part),
            }
            if let (1.., Ok(target)) = (*hops_left, fs::read_link(&real)) {
                *hops_left -= 1;
                real.pop();
                real = follow(real, &target, hops_left);
            }
        }
        real
    }
    follow(PathBuf::new(), path, &mut 40)
}

/// What to tell someone whose folder or file cannot be written.
pub fn unwritable(path: &Path, cause: &dyn std::fmt::Display) -> String {
    let uid = rustix::process::geteuid().as_raw();
    format!(
        "Cannot write to {} as uid {uid}: {cause}. Give that user write access, or free some disk space.",
        path.display()
    )
}
