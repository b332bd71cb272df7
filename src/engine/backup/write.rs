//! Writes an archive while the bot runs.

use std::{
    fs::{self, File},
    io::{self, BufWriter, Read},
    os::unix::fs::OpenOptionsExt,
    path::Path,
};

use flate2::{Compression, write::GzEncoder};
use rustix::fs::OFlags;
use tar::{Builder, EntryType, Header};

use super::{
    MANIFEST, Manifest,
    contents::{Contents, Item, Kind, LeftOut},
};
use crate::{config::Config, store};

const PRIVATE_MODE: u32 = 0o600;

type Archive = Builder<GzEncoder<BufWriter<File>>>;

/// Writes the home to `target`, and returns what it left out.
///
/// `database` is a copy that was made before. Files are saved before the database names them, so
/// the archive has every one that the copy needs.
pub fn write(config: &Config, database: Option<&Path>, target: &Path) -> io::Result<Vec<LeftOut>> {
    let manifest = Manifest::of(config);
    let drafts: Vec<_> = database.into_iter().chain([target]).collect();
    let Contents {
        items,
        mut left_out,
        ..
    } = Contents::of(config, &manifest, &drafts);

    let file = BufWriter::new(File::create(target)?);
    let mut archive = Builder::new(GzEncoder::new(file, Compression::fast()));
    add_manifest(&mut archive, &manifest)?;
    for item in items {
        if let Some(why) = add(&mut archive, &item)? {
            let path = item.path;
            left_out.push(LeftOut { path, why });
        }
    }
    if let Some(database) = database {
        archive.append_path_with_name(database, manifest.data.name.join(store::FILE))?;
    }
    archive.into_inner()?.finish()?.into_inner()?.sync_all()?;
    Ok(left_out)
}

fn add_manifest(archive: &mut Archive, manifest: &Manifest) -> io::Result<()> {
    let json = serde_json::to_vec(manifest)?;
    let mut header = Header::new_gnu();
    header.set_size(json.len() as u64);
    header.set_mode(PRIVATE_MODE);
    archive.append_data(&mut header, MANIFEST, json.as_slice())
}

/// Returns why the item is not in the archive whole. An error is the archive's own.
fn add(archive: &mut Archive, item: &Item) -> io::Result<Option<String>> {
    let Ok(found) = fs::symlink_metadata(&item.path) else {
        // It has been deleted since it was listed.
        return Ok(None);
    };
    let mut header = Header::new_gnu();
    header.set_metadata(&found);
    header.set_size(0);
    match &item.kind {
        Kind::File => return add_file(archive, item),
        Kind::Folder => {
            header.set_entry_type(EntryType::Directory);
            archive.append_data(&mut header, &item.name, io::empty())?;
        }
        Kind::Link(target) => {
            header.set_entry_type(EntryType::Symlink);
            archive.append_link(&mut header, &item.name, target)?;
        }
    }
    Ok(None)
}

fn add_file(archive: &mut Archive, item: &Item) -> io::Result<Option<String>> {
    // A command may have put a link or a pipe in its place.
    let flags = (OFlags::NOFOLLOW | OFlags::NONBLOCK).bits().cast_signed();
    let file = match File::options()
        .read(true)
        .custom_flags(flags)
        .open(&item.path)
    {
        Ok(file) => file,
        Err(error) => return Ok(Some(format!("it cannot be read: {error}"))),
    };
    let before = file.metadata()?;
    if !before.is_file() {
        return Ok(None);
    }
    let mut header = Header::new_gnu();
    header.set_metadata(&before);
    // The header's size must hold, whatever happens to the file.
    let bytes = (&file).chain(io::repeat(0)).take(before.len());
    archive.append_data(&mut header, &item.name, bytes)?;
    let has_changed = file.metadata()?.modified()? != before.modified()?;
    Ok(has_changed.then(|| "it changed while it was copied, so its copy may be torn".to_owned()))
}
