//! What a task's words leave unsaid: the time and zone, who is speaking, and which days are meant.

use itertools::Itertools;
use jiff::Timestamp;

use crate::{agent::agent_run::AgentRun, util::time, when};

/// The lines that stand above a task with these words.
pub fn of(agent_run: &AgentRun, words: &str) -> String {
    let now = Timestamp::now();
    let zone = &agent_run.config().zone;
    let clock = time::local(now, zone);
    let speaker = speaker(agent_run, now);
    // The built-in tools take times in the person's own words.
    if agent_run.agent().tools.servers.is_empty() && !agent_run.is_delegated() {
        return format!("[{clock}, {speaker}]");
    }

    let now = now.to_zoned_datetime(zone.clone());
    let offset = now.strftime("%:z");
    let mut lines = vec![format!(
        "[{clock} {offset} {}, {speaker}]",
        time::zone_name(zone)
    )];
    // A parent that has reworded the person may have miscounted.
    let texts = [words, &agent_run.request().text].into_iter().unique();
    let mentions = texts.flat_map(|text| when::mentions(text, &now));
    lines.extend(mentions.map(|mention| format!("[{mention}]")).unique());
    lines.join("\n")
}

fn speaker(agent_run: &AgentRun, now: Timestamp) -> String {
    let request = agent_run.request();
    let name = &request.person.name;
    if request.limits.scheduled && request.alert.is_none() {
        "a scheduled job".to_owned()
    } else if agent_run.is_delegated() {
        format!("for {name}")
    } else if agent_run.limits().late {
        let age = time::short(time::between(request.at, now));
        format!("{name}; late: sent {age} ago")
    } else {
        name.clone()
    }
}
