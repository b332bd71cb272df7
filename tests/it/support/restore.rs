//! The ways to back a home up and put it back.

use std::fs;

use super::home::Home;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// `restore --force`, over the home as it is.
    Archive,
    /// The copy is put in the database's place by hand.
    DatabaseAlone,
    /// `restore`, after the data folder was lost.
    NewDisk,
}

/// A backup, and the way that it is to be put back.
pub struct Backup {
    way: Way,
    file: String,
}

impl Way {
    pub const ALL: [Self; 3] = [Self::Archive, Self::DatabaseAlone, Self::NewDisk];

    #[track_caller]
    pub fn back_up(self, home: &Home) -> Backup {
        let file = home.outside("backup");
        let _ = fs::remove_file(&file);
        match self {
            Self::DatabaseAlone => home.cli(&["backup", &file]).ok(),
            Self::Archive | Self::NewDisk => home.cli(&["backup", "--all", &file]).ok(),
        };
        Backup { way: self, file }
    }
}

impl Backup {
    #[track_caller]
    pub fn restore(self, home: &Home) {
        if self.way == Way::DatabaseAlone {
            remove_database(home);
            fs::copy(&self.file, home.path("data/llamero.db")).unwrap();
            return;
        }
        if self.way == Way::NewDisk {
            fs::remove_dir_all(home.path("data")).unwrap();
        }
        home.cli(&["restore", "--force", &self.file]).ok();
        // Or each later archive would hold all the earlier databases.
        for entry in fs::read_dir(home.path("")).unwrap().flatten() {
            if entry
                .file_name()
                .to_string_lossy()
                .starts_with("before-restore")
            {
                fs::remove_dir_all(entry.path()).unwrap();
            }
        }
    }
}

pub fn remove_database(home: &Home) {
    for ending in ["", "-wal", "-shm"] {
        let _ = fs::remove_file(home.path(&format!("data/llamero.db{ending}")));
    }
}
