//! Unpacks an archive into an empty folder, and refuses one that is damaged or reaches outside.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufReader, Read},
    os::unix::fs::PermissionsExt,
    path::{Component, Path, PathBuf},
};

use flate2::bufread::GzDecoder;
use tar::{Archive, Entry, EntryType};

use super::{FORMAT, MANIFEST, Manifest};
use crate::util::files::{self, MIB};

const NOT_OURS: &str = "it was not made by `llamero backup --all`";
const OWNER_MAY_ALL: u32 = 0o700;

/// What an archive held.
pub struct Unpacked {
    pub manifest: Manifest,
    /// The paths of its files, links and folders, in its own order.
    pub names: Vec<PathBuf>,
}

/// `folder` is a real path. The error is a clause that says what is wrong.
pub fn unpack(archive: &Path, folder: &Path) -> Result<Unpacked, String> {
    let file = File::open(archive).map_err(|error| format!("it cannot be read: {error}"))?;
    let bytes = GzDecoder::new(BufReader::new(file));
    if bytes.header().is_none() {
        return Err(NOT_OURS.to_owned());
    }
    let mut archive = Archive::new(bytes);
    let mut entries = archive.entries().map_err(explain)?;
    let first = entries.next().ok_or(NOT_OURS)?.map_err(explain)?;
    let manifest = read_manifest(first)?;

    let mut names = Vec::new();
    for entry in entries {
        names.push(unpack_entry(entry.map_err(explain)?, folder)?);
    }
    // The checksum comes last.
    io::copy(&mut archive.into_inner(), &mut io::sink()).map_err(explain)?;

    // Only now, since a later link can change where an earlier one leads.
    for name in names
        .iter()
        .map(PathBuf::as_path)
        .chain([manifest.data.name.as_path()])
    {
        if !is_plain(name) || !files::real_path(&folder.join(name)).starts_with(folder) {
            return Err(reaches_outside(name));
        }
    }
    Ok(Unpacked { manifest, names })
}

fn read_manifest(entry: Entry<impl Read>) -> Result<Manifest, String> {
    if *entry.path_bytes() != *MANIFEST.as_bytes() {
        return Err(NOT_OURS.to_owned());
    }
    let manifest: Manifest = serde_json::from_reader(entry.take(MIB))
        .map_err(|error| explain(io::Error::other(error)))?;
    if manifest.format > FORMAT {
        return Err("it is from a newer llamero. Upgrade llamero".to_owned());
    }
    Ok(manifest)
}

fn unpack_entry(mut entry: Entry<impl Read>, folder: &Path) -> Result<PathBuf, String> {
    let name = entry.path().map_err(explain)?.into_owned();
    let is_ordinary = matches!(
        entry.header().entry_type(),
        EntryType::Regular | EntryType::Directory | EntryType::Symlink
    );
    let parent = folder.join(name.parent().unwrap_or(&name));
    if !is_ordinary || !is_plain(&name) || files::real_path(&parent) != parent {
        return Err(reaches_outside(&name));
    }
    entry.unpack_in(folder).map_err(explain)?;
    if entry.header().entry_type().is_dir() {
        // Or it could be neither filled nor moved.
        let mode = entry.header().mode().map_err(explain)? & 0o777 | OWNER_MAY_ALL;
        fs::set_permissions(folder.join(&name), Permissions::from_mode(mode)).map_err(explain)?;
    }
    Ok(name.components().collect())
}

fn is_plain(name: &Path) -> bool {
    let mut parts = name.components();
    parts.all(|part| matches!(part, Component::Normal(_)))
}

fn reaches_outside(name: &Path) -> String {
    format!("its entry {} reaches outside the home", name.display())
}

#[expect(clippy::needless_pass_by_value, reason = "for `map_err`")]
fn explain(error: io::Error) -> String {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "the disk is full. Free some space".to_owned()
        }
        _ => format!("it is damaged ({error}). Use another backup"),
    }
}
