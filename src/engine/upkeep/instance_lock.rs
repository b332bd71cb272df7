//! How other processes tell that a bot is running on a data folder, and whether it is well.

use std::{
    convert::Infallible,
    fs::{File, TryLockError},
    path::{Path, PathBuf},
    time::Duration,
};

use tokio::sync::watch;

use crate::{config::Config, util::files};

const LOCK_FILE: &str = "run.lock";
const PULSE_FILE: &str = "health";
/// All that a running bot keeps in the data folder to show that it runs.
pub const FILES: [&str; 2] = [LOCK_FILE, PULSE_FILE];
/// The bot renews its pulse with each heartbeat, which Discord wants about every 41 seconds.
const PULSE_LASTS: Duration = Duration::from_secs(90);
/// More than one, because `health` holds the lock for an instant when it looks.
const LOCK_ATTEMPTS: usize = 10;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(50);

/// The right to be the only bot. The system takes it back however the process ends.
pub struct InstanceLock {
    _lock: File,
    /// Whether the bot is well, for the task that writes the pulse.
    pulse: watch::Sender<bool>,
}

impl InstanceLock {
    /// Takes the lock, or tells the owner what is in the way.
    pub async fn claim(data_dir: &Path, is_well: bool) -> Result<Self, String> {
        let path = data_dir.join(LOCK_FILE);
        let unwritable = |error: std::io::Error| files::unwritable(data_dir, &error);
        files::private_folder(data_dir).map_err(unwritable)?;
        let lock = File::create(&path).map_err(unwritable)?;

        for _ in 0..LOCK_ATTEMPTS {
            match lock.try_lock() {
                Ok(()) => {
                    let file = data_dir.join(PULSE_FILE);
                    write_pulse(&file, is_well);
                    let (pulse, reports) = watch::channel(is_well);
                    tokio::spawn(keep_pulse(file, reports));
                    return Ok(Self { _lock: lock, pulse });
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(BETWEEN_ATTEMPTS).await,
                Err(TryLockError::Error(error)) => {
                    return Err(format!(
                        "{} cannot be locked: {error}. Keep the data folder on a local disk.",
                        path.display()
                    ));
                }
            }
        }
        Err(format!(
            "Another `llamero run` is already using {}. Stop it first, or give this one its own \
             `runtime.data_dir`.",
            data_dir.display()
        ))
    }

    /// Renews or removes the pulse that [`health`] looks for.
    pub fn report(&self, well: bool) {
        self.pulse.send_replace(well);
    }

    /// For a bot without Discord, which is well for as long as it runs.
    pub async fn keep_reporting_well(&self) -> Infallible {
        loop {
            self.report(true);
            tokio::time::sleep(PULSE_LASTS / 3).await;
        }
    }
}

/// A stalled disk must not hold up the heartbeats that it reports.
async fn keep_pulse(file: PathBuf, mut reports: watch::Receiver<bool>) {
    while reports.changed().await.is_ok() {
        let (file, is_well) = (file.clone(), *reports.borrow_and_update());
        files::off_thread(move || write_pulse(&file, is_well)).await;
    }
}

fn write_pulse(file: &Path, is_well: bool) {
    // If this fails, `health` fails, which is the right thing to report.
    let _ = if is_well {
        std::fs::write(file, "")
    } else {
        std::fs::remove_file(file)
    };
}

/// A sentence on the bot that runs on these settings' data folder. An error unless it is well.
pub fn health(config: &Config) -> Result<&'static str, &'static str> {
    if !is_locked(&config.data_dir) {
        return Err("The bot is not running. Start it with `llamero run`.");
    }
    match (has_pulse(&config.data_dir), config.gateway.uses_discord) {
        (true, true) => Ok("The bot is running, and connected to Discord."),
        (true, false) => Ok("The bot is running, without Discord."),
        (false, true) => {
            Err("The bot is running, but Discord is not acknowledging its heartbeats. See its log.")
        }
        (false, false) => Err("The bot is running, but gives no sign of life. See its log."),
    }
}

/// Whether a bot is running on this data folder.
pub fn is_locked(data_dir: &Path) -> bool {
    let Ok(lock) = File::open(data_dir.join(LOCK_FILE)) else {
        return false;
    };
    matches!(lock.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Whether the bot has lately reported itself well.
pub fn has_pulse(data_dir: &Path) -> bool {
    let pulse = data_dir.join(PULSE_FILE).metadata();
    let Ok(renewed) = pulse.and_then(|pulse| pulse.modified()) else {
        return false;
    };
    renewed.elapsed().unwrap_or_default() < PULSE_LASTS
}
