//! Logging in without wearing out the token.

use std::time::Duration;

use jiff::Timestamp;
use serenity::http::Http;
use tracing::{error, info, warn};

use super::identity::{Identity, LoginError, identify};
use crate::{
    engine::EngineHandle,
    store::{Logins, Store},
    util::time,
};

const FIRST_NETWORK_WAIT: Duration = Duration::from_secs(1);
const MAX_NETWORK_WAIT: Duration = Duration::from_mins(1);
/// So many logins may fail before the next one has to wait.
const FREE_LOGINS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const MAX_BACKOFF: Duration = Duration::from_mins(15);

/// Waits out earlier failures, and then for the network.
pub async fn log_in(engine: &EngineHandle) -> Result<(Http, Identity), LoginError> {
    let store = engine.bookkeeping_store();
    wait_out_failures(store).await;
    let mut wait = FIRST_NETWORK_WAIT;
    loop {
        match identify(&engine.config().gateway).await {
            Ok((http, me)) => {
                info!("To add the bot to a server, open {}", me.invite);
                return Ok((http, me));
            }
            Err(LoginError::Other(why)) => warn!("{why} Trying again in {}.", time::short(wait)),
            Err(refusal) => {
                count_attempt(store).await;
                return Err(refusal);
            }
        }
        tokio::time::sleep(wait).await;
        wait = (wait * 2).min(MAX_NETWORK_WAIT);
    }
}

/// The failures are stored, so that a bot that keeps being restarted also waits.
pub async fn wait_out_failures(store: &Store) {
    let Logins { failures, last } = store.read(|db| db.logins()).await.unwrap_or_default();
    let waited = time::between(last, Timestamp::now());
    let wait = backoff(failures).saturating_sub(waited);
    if wait.is_zero() {
        return;
    }
    warn!(
        "The last {failures} logins failed, and Discord resets a token after 1,000 a day. Waiting \
         {} before the next.",
        time::short(wait)
    );
    tokio::time::sleep(wait).await;
}

/// A login counts as failed until [`forget_failures`] is called.
pub async fn count_attempt(store: &Store) {
    let counted = store.write(|db| {
        let failures = db.logins()?.failures + 1;
        let last = Timestamp::now();
        db.set_logins(Logins { failures, last })
    });
    if let Err(failure) = counted.await {
        error!("{failure}");
    }
}

pub fn forget_failures(store: &Store) {
    store.write_behind(|db| db.set_logins(Logins::default()));
}

fn backoff(failures: u32) -> Duration {
    let Some(doublings) = failures.checked_sub(FREE_LOGINS) else {
        return Duration::ZERO;
    };
    let factor = 2_u32.saturating_pow(doublings);
    FIRST_BACKOFF.saturating_mul(factor).min(MAX_BACKOFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_loop_stays_far_below_a_thousand_logins_a_day() {
        let mut spent = Duration::ZERO;
        let mut logins = 0;
        for failures in 0..10_000 {
            spent += backoff(failures);
            if spent < Duration::from_hours(24) {
                logins += 1;
            }
        }
        assert!(logins < 120, "{logins}");
        assert_eq!(backoff(2), Duration::ZERO);
    }
}
