//! Each page is a pure function of what the engine's queries returned.

mod cache;
mod now;
mod prompt;
mod request;
mod schedules;
mod team;
mod usage;

pub use self::{
    now::{now, requests},
    prompt::prompt,
    request::{RUNS_A_PAGE, request},
    schedules::schedules,
    team::team,
    usage::{DEFAULT_PERIOD, PERIODS, usage},
};
