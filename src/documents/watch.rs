//! Has the kernel say when anything in a folder changes, so that a search need not look at each
//! file.

#[cfg(target_os = "linux")]
pub use self::linux::Watch;
#[cfg(not(target_os = "linux"))]
pub use self::unsupported::Watch;

#[cfg(target_os = "linux")]
mod linux {
    use std::{os::fd::OwnedFd, path::Path};

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    /// ext4, XFS, Btrfs, ZFS, F2FS, bcachefs, tmpfs and overlayfs. On a share, the kernel does not
    /// hear of what other machines change.
    const LOCAL_FILE_SYSTEMS: [u32; 8] = [
        0xEF53,
        0x5846_5342,
        0x9123_683E,
        0x2FC1_2FC1,
        0xF2F5_2010,
        0xCA45_1A4E,
        0x0102_1994,
        0x794C_7630,
    ];
    const READS: WatchFlags = WatchFlags::ACCESS
        .union(WatchFlags::OPEN)
        .union(WatchFlags::CLOSE_NOWRITE);

    /// Some folders, each without its subfolders.
    pub struct Watch(Option<OwnedFd>);

    impl Watch {
        pub fn new() -> Self {
            Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
        }

        /// Returns whether each change in the folder will be heard of.
        pub fn add(&self, folder: &Path) -> bool {
            let Some(events) = &self.0 else {
                return false;
            };
            let kind = rustix::fs::statfs(folder).map(|found| u32::try_from(found.f_type));
            let is_local = matches!(kind, Ok(Ok(kind)) if LOCAL_FILE_SYSTEMS.contains(&kind));
            let changes = WatchFlags::ALL_EVENTS.difference(READS);
            is_local && inotify::add_watch(events, folder, changes).is_ok()
        }

        /// Whether nothing has changed since [`Self::reset`].
        pub fn is_quiet(&self) -> bool {
            self.0.as_ref().map(rustix::io::ioctl_fionread) == Some(Ok(0))
        }

        pub fn reset(&self) {
            let Some(events) = &self.0 else {
                return;
            };
            while rustix::io::read(events, &mut [0; 4096]).is_ok() {}
        }
    }
}

#[cfg(not(target_os = "linux"))]
#[expect(clippy::unused_self, reason = "the same methods as on Linux")]
mod unsupported {
    use std::path::Path;

    pub struct Watch;

    impl Watch {
        pub fn new() -> Self {
            Self
        }

        pub fn add(&self, _: &Path) -> bool {
            false
        }

        pub fn is_quiet(&self) -> bool {
            false
        }

        pub fn reset(&self) {}
    }
}
