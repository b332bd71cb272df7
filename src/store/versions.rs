//! What `Write` and `Edit` have replaced. It lies in the data folder, which no tool opens.

use std::{
    cmp::Reverse,
    fs, io,
    path::{Path, PathBuf},
    time::Duration,
};

use jiff::Timestamp;
use sha2::{Digest, Sha256};

use crate::util::{
    files::{self, MIB},
    time,
};

pub const KEPT_DAYS: u64 = 30;
/// A larger file is not replaced, since it could not be kept.
pub const MAX_VERSION_BYTES: u64 = 64 * MIB;
const MAX_TOTAL_BYTES: u64 = 256 * MIB;

/// The folder of all kept versions. Each is named by its file's key and its time.
pub struct Versions(PathBuf);

/// What a file held until it was replaced.
pub struct Version {
    pub copy: PathBuf,
    pub replaced: Timestamp,
    pub bytes: u64,
    file_key: String,
}

impl Versions {
    pub fn of(data_dir: &Path) -> Self {
        Self(data_dir.join("versions"))
    }

    /// Keeps what a file holds now. Here and below, `file` is a real path.
    pub fn keep(&self, file: &Path, content: &[u8]) -> io::Result<()> {
        files::private_folder(&self.0)?;
        let name = format!("{}-{}", key(file), Timestamp::now().as_microsecond());
        files::write_atomically(&self.0.join(name), content)
    }

    /// A file's versions, the latest first.
    pub fn list(&self, file: &Path) -> Vec<Version> {
        let wanted = key(file);
        let mut versions = self.all();
        versions.retain(|version| version.file_key == wanted);
        versions
    }

    /// Puts a version back. What the file holds now becomes its latest version.
    pub fn restore(&self, file: &Path, version: &Version) -> io::Result<()> {
        let content = fs::read(&version.copy)?;
        match fs::read(file) {
            Ok(present) => self.keep(file, &present)?,
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
        files::write_atomically(file, &content)
    }

    /// Removes what is too old, and the oldest of the rest while all are too large.
    pub fn prune(&self) {
        let cutoff = time::ago(Duration::from_hours(24 * KEPT_DAYS));
        let mut total = 0;
        for (position, version) in self.all().iter().enumerate() {
            total += version.bytes;
            if version.replaced < cutoff || (position > 0 && total > MAX_TOTAL_BYTES) {
                // What stays is tried again next time.
                let _ = fs::remove_file(&version.copy);
            }
        }
    }

    fn all(&self) -> Vec<Version> {
        let copies = files::entries(&self.0).into_iter();
        let mut versions: Vec<_> = copies.filter_map(Version::at).collect();
        versions.sort_by_key(|version| Reverse(version.replaced));
        versions
    }
}

impl Version {
    fn at(copy: PathBuf) -> Option<Self> {
        let (file_key, time) = copy.file_name()?.to_str()?.split_once('-')?;
        Some(Self {
            replaced: Timestamp::from_microsecond(time.parse().ok()?).ok()?,
            bytes: copy.metadata().ok()?.len(),
            file_key: file_key.to_owned(),
            copy,
        })
    }
}

fn key(file: &Path) -> String {
    let hash = Sha256::digest(file.as_os_str().as_encoded_bytes());
    format!("{hash:.32x}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_versions_go_and_so_do_those_past_the_size() {
        let data = tempfile::tempdir().unwrap();
        let versions = Versions::of(data.path());
        fs::create_dir(&versions.0).unwrap();
        let file = Path::new("/list.md");
        let add = |days: u64, bytes| {
            let time = time::ago(Duration::from_hours(24 * days)).as_microsecond();
            let copy = fs::File::create(versions.0.join(format!("{}-{time}", key(file))));
            copy.unwrap().set_len(bytes).unwrap();
        };
        let kept = || -> Vec<u64> {
            versions.prune();
            versions.list(file).iter().map(|it| it.bytes).collect()
        };
        add(31, 1);
        add(29, 2);
        add(2, 3);
        assert_eq!(kept(), [3, 2]);
        add(1, MAX_TOTAL_BYTES - 3);
        assert_eq!(kept(), [MAX_TOTAL_BYTES - 3, 3]);
    }
}
