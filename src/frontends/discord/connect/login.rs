//! Logging in without wearing out the token.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;
use tracing::{error, info, warn};

use super::{
    identity::{Identity, LoginError, identify},
    rest::Rest,
};
use crate::{
    domain::platform::PlatformError,
    engine::{Bookkeeping, EngineHandle, Logins},
    util::time,
};

const FIRST_NETWORK_WAIT: Duration = Duration::from_secs(1);
const MAX_NETWORK_WAIT: Duration = Duration::from_mins(1);
/// So many logins may fail before the next one has to wait.
const FREE_LOGINS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_secs(5);
const MAX_BACKOFF: Duration = Duration::from_mins(15);
/// Keeps a login from coming just before the allowance is renewed.
const RENEWAL_MARGIN: Duration = Duration::from_secs(1);
const MAX_RENEWAL_WAIT: Duration = Duration::from_hours(24);

/// What Discord says is left of the day's logins. When they run out, it resets the token.
struct Allowance {
    total: u64,
    remaining: u64,
    renewed_after: Duration,
}

impl Allowance {
    fn read(json: &Value) -> Option<Self> {
        let renewed_after = Duration::from_millis(json["reset_after"].as_u64()?);
        Some(Self {
            total: json["total"].as_u64().unwrap_or(u64::MAX),
            remaining: json["remaining"].as_i64()?.try_into().unwrap_or_default(),
            renewed_after: renewed_after.min(MAX_RENEWAL_WAIT),
        })
    }

    /// The first half is free, the rest is spread over the time that is left, and the last login is
    /// never used.
    fn wait(&self, since_last_login: Duration) -> Duration {
        if self.remaining <= 1 {
            return self.renewed_after + RENEWAL_MARGIN;
        }
        if self.remaining > self.total / 2 {
            return Duration::ZERO;
        }
        let shares = self.remaining.try_into().unwrap_or(u32::MAX);
        (self.renewed_after / shares).saturating_sub(since_last_login)
    }
}

/// Waits out earlier failures, and then for the network.
pub async fn log_in(engine: &EngineHandle) -> Result<(Rest, Identity), LoginError> {
    let books = &engine.bookkeeping();
    wait_out_failures(books).await;
    let mut wait = FIRST_NETWORK_WAIT;
    loop {
        match identify(&engine.config().gateway).await {
            Ok((rest, me)) => {
                info!("To add the bot to a server, open {}", me.invite);
                return Ok((rest, me));
            }
            Err(LoginError::Other(why)) => warn!("{why} Trying again in {}.", time::short(wait)),
            Err(refusal) => {
                count_attempt(books).await;
                return Err(refusal);
            }
        }
        tokio::time::sleep(wait).await;
        wait = (wait * 2).min(MAX_NETWORK_WAIT);
    }
}

/// Waits until Discord can spare a login. It fails if Discord cannot be asked for now.
pub async fn wait_for_allowance(rest: &Rest, books: &Bookkeeping) -> Result<(), PlatformError> {
    let gateway = match rest.gateway().await {
        Ok(gateway) => gateway,
        // A proxy may lack the route, and the socket will tell of a bad token.
        Err(PlatformError::Refused(..)) => return Ok(()),
        Err(failure) => return Err(failure),
    };
    let Some(allowance) = Allowance::read(&gateway["session_start_limit"]) else {
        return Ok(());
    };
    let logins = books.logins().await;
    let wait = allowance.wait(time::between(logins.last, Timestamp::now()));
    if wait.is_zero() {
        return Ok(());
    }
    warn!(
        "The day's logins are down to {}, and Discord resets the token at none. Waiting {} before \
         the next. Does the bot keep restarting, or does another program use its token?",
        allowance.remaining,
        time::short(wait)
    );
    tokio::time::sleep(wait).await;
    Ok(())
}

/// The failures are stored, so that a bot that keeps being restarted also waits.
pub async fn wait_out_failures(books: &Bookkeeping) {
    let Logins { failures, last } = books.logins().await;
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

pub async fn count_attempt(books: &Bookkeeping) {
    if let Err(failure) = books.count_login().await {
        error!("{failure}");
    }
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

    #[test]
    fn sessions_that_end_at_once_never_use_up_the_allowance() {
        let mut allowance = Allowance {
            total: 1000,
            remaining: 1000,
            renewed_after: Duration::from_hours(24),
        };
        let mut waits = Vec::new();
        loop {
            let wait = allowance.wait(Duration::ZERO);
            let Some(left) = allowance.renewed_after.checked_sub(wait) else {
                break;
            };
            waits.push(wait);
            allowance.renewed_after = left;
            allowance.remaining -= 1;
        }
        assert_eq!(allowance.remaining, 1);
        assert_eq!(waits[499], Duration::ZERO);
        assert!(waits.iter().all(|wait| *wait < Duration::from_mins(3)));
    }
}
