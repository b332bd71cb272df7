//! How other processes tell that a bot is running on a data folder, and whether it is well.

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use crate::util::files;

const LOCK: &str = "run.lock";
const PULSE: &str = "health";
/// The bot renews its pulse with each heartbeat, which Discord wants about every 41 seconds.
const PULSE_LASTS: Duration = Duration::from_secs(90);

/// The right to be the only bot. The system takes it back however the process ends.
pub struct InstanceLock {
    _lock: File,
    pulse: PathBuf,
}

impl InstanceLock {
    pub async fn claim(data_dir: &Path) -> Result<Self, String> {
        let path = data_dir.join(LOCK);
        let lock = files::private_folder(data_dir)
            .and_then(|()| File::create(&path))
            .map_err(|error| files::unwritable(data_dir, &error))?;
        // `health` holds the lock for an instant when it looks.
        for _ in 0..10 {
            match lock.try_lock() {
                Ok(()) => {
                    let instance_lock = Self {
                        _lock: lock,
                        pulse: data_dir.join(PULSE),
                    };
                    instance_lock.report(false);
                    return Ok(instance_lock);
                }
                Err(TryLockError::WouldBlock) => {
                    tokio::time::sleep(Duration::from_millis(50)).await
                }
                Err(TryLockError::Error(error)) => {
                    return Err(format!(
                        "{} cannot be locked: {error}. Keep the data folder on a local disk.",
                        path.display()
                    ));
                }
            }
        }
        Err(format!(
            "Another `llamero run` is already using {}. Stop it first, or give this one its own `runtime.data_dir`.",
            data_dir.display()
        ))
    }

    pub fn report(&self, well: bool) {
        // If this fails, `health` fails, which is the right thing to report.
        let _ = if well {
            std::fs::write(&self.pulse, "")
        } else {
            std::fs::remove_file(&self.pulse)
        };
    }
}

pub fn health(data_dir: &Path) -> Result<(), &'static str> {
    if !File::open(data_dir.join(LOCK))
        .is_ok_and(|lock| matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock)))
    {
        return Err("The bot is not running. Start it with `llamero run`.");
    }
    match data_dir
        .join(PULSE)
        .metadata()
        .and_then(|pulse| pulse.modified())
    {
        Ok(renewed) if renewed.elapsed().unwrap_or_default() < PULSE_LASTS => Ok(()),
        _ => {
            Err("The bot is running, but Discord is not acknowledging its heartbeats. See its log.")
        }
    }
}
