//! A household's requests on a real model, in the fake Discord.
//!
//! | Variable | Names |
//! |---|---|
//! | `REAL_MODEL`, `REAL_OLLAMA_URL` | the model, and its host |
//! | `SETTINGS` | optionally, YAML to merge into the settings |
//! | `KINDS` | optionally, the only kinds of job to run, with commas |
//!
//! In the files of jobs, `<2 %A>` is the day in two days' time, in that format.

mod judge;

use std::env;
use std::time::Duration;

use jiff::{Timestamp, ToSpan, tz::TimeZone};
use regex::{Captures, Regex};

use crate::report::{Report, note};
use crate::support::check::{Yaml, items, text};
use crate::support::prelude::*;

pub fn real_life(report: &mut Report) {
    run(report, include_str!("real-life.yaml"), 4);
}

pub fn simple(report: &mut Report) {
    run(report, include_str!("simple.yaml"), 1);
}

fn run(report: &mut Report, jobs: &str, most_wrong: usize) {
    let (Ok(model), Ok(host)) = (env::var("REAL_MODEL"), env::var("REAL_OLLAMA_URL")) else {
        return println!("  skipped: REAL_MODEL and REAL_OLLAMA_URL name no model");
    };
    set_patience(Duration::from_mins(10));
    let site = Site::new();
    let set = with_dates(jobs)
        .replace("{site}", &site.url())
        .as_str()
        .value();
    let home = Home::new();
    let options = json!({"num_predict": 250, "seed": 1});
    home.set(
        json!({"model": {"name": model, "base_url": host, "temperature": 0, "options": options}}),
    );
    let servers = furnish(&home, &site, &set);
    let bot = home.start();

    let kinds = env::var("KINDS").ok();
    let is_chosen = |job: &&Value| {
        kinds
            .as_ref()
            .is_none_or(|kinds| kinds.split(',').any(|kind| job["kind"] == kind))
    };
    let mut all_faults = Vec::new();
    for job in items(&set["jobs"]).iter().filter(is_chosen) {
        let outcome = attempt(&home, &bot, &servers, job);
        let faults = judge::faults(&home, &job["expect"], &outcome);
        println!("  {} > {:?} {faults:?}", job["say"], outcome.answer);
        all_faults.push(faults);
    }

    let wrong = all_faults.iter().filter(|faults| !faults.is_empty());
    let unasked = wrong
        .clone()
        .flatten()
        .filter(|fault| fault.starts_with(judge::UNASKED));
    report.at_most(
        &format!("wrong, of {}", all_faults.len()),
        wrong.count(),
        most_wrong,
        "",
    );
    report.at_most("changes that nobody asked for", unasked.count(), 0, "");
    let model_ms = home.count("SELECT sum(prefill_ms + generation_ms) FROM runs");
    note("model time", model_ms / 1000, "s");
}

fn with_dates(jobs: &str) -> String {
    let today = TimeZone::UTC.to_datetime(Timestamp::now()).date();
    let date = |found: &Captures| {
        let day = today + found[1].parse::<i64>().unwrap().days();
        day.strftime(&found[2]).to_string()
    };
    Regex::new(r"<(\d+) (%[^>]+)>")
        .unwrap()
        .replace_all(jobs, date)
        .into_owned()
}

/// Two long texts are only named in the files of jobs.
fn content(written: &Value) -> String {
    let filler = "The tenant shall keep the rooms aired and the fittings in good order, and shall \
        tell the landlord of any fault without delay. ";
    let clause = |number| {
        match number {
        61 => "## Clause 61\n\nOne cat may be kept, for a further 18 pounds a month. Dogs are not allowed.".to_owned(),
        _ => format!("## Clause {number}\n\n{}", filler.repeat(3)),
    }
    };
    match text(written) {
        "@spending" => include_str!("spending.csv").to_owned(),
        "@lease" => (1..=90).map(clause).collect::<Vec<_>>().join("\n\n"),
        other => other.to_owned(),
    }
}

fn fields(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

/// Writes the home, and returns its servers.
fn furnish(home: &Home, site: &Site, set: &Value) -> Vec<Mcp> {
    for (path, page) in fields(&set["pages"]) {
        site.page(path, "text/html", text(page));
    }
    let mut hits = items(&set["search"]).to_vec();
    for hit in &mut hits {
        hit["url"] = format!("{}{}", site.url(), text(&hit["url"])).into();
    }
    site.page(
        "/search",
        "application/json",
        json!({"results": hits}).to_string(),
    );
    for (name, written) in fields(&set["files"]) {
        home.write(&format!("workspace/{name}"), content(written));
    }

    let mut servers = Vec::new();
    let mut team = items(&set["subagents"]).to_vec();
    for names in team
        .iter_mut()
        .filter_map(|agent| agent.get_mut("mcp_servers"))
    {
        let name = text(&names[0]);
        let tools: Vec<_> = items(&set["servers"][name]).iter().map(served).collect();
        let server = home.mcp(name, json!({"tools": tools}));
        *names = json!([server.entry()]);
        servers.push(server);
    }
    home.set(json!({
        "system_prompt": null,
        "subagents": team,
        "runtime": {"max_turns": 6},
        "permissions": {"owners": {"allow": ["Bash"]}},
        "web": {"searxng_url": site.url(), "allow_hosts": ["127.0.0.1"]},
    }));
    home.set(set["settings"].clone());
    if let Ok(settings) = env::var("SETTINGS") {
        home.set(settings.as_str());
    }
    servers
}

/// The tool with its results as a server sends them.
fn served(tool: &Value) -> Value {
    let result = |value: &Value| {
        let text = value
            .as_str()
            .map_or_else(|| format!("{value:#}"), str::to_owned);
        json!({"content": [{"type": "text", "text": text}]})
    };
    let answers = items(&tool["answers"]).iter();
    let mut served = tool.clone();
    served["answers"] = answers
        .map(|pair| json!([pair[0], result(&pair[1])]))
        .collect();
    served["result"] = result(&tool["result"]);
    served
}

/// Says the job's messages in a thread of their own.
fn attempt(home: &Home, bot: &Bot, servers: &[Mcp], job: &Value) -> judge::Outcome {
    let thread = home.discord.new_thread(GENERAL, true);
    let earlier: Vec<_> = servers.iter().map(|server| server.calls().len()).collect();
    let mut answer = String::new();
    for (position, words) in items(&job["say"]).iter().enumerate() {
        let mut post = owner(text(words)).at(thread);
        for (name, written) in fields(&job["attach"]).filter(|_| position == 0) {
            post = post.file(name, content(written));
        }
        let asked = bot.hears(post);
        bot.until("an answer or a question", || has_ended(home, thread));
        let posts = home.discord.posts_after(thread, asked.id);
        let shown = posts.iter().filter(|post| !post.text.starts_with("-#"));
        answer = shown
            .map(|post| format!("{} {}", post.text, post.buttons().join(" ")))
            .collect::<Vec<_>>()
            .join("\n");
    }
    let calls = servers
        .iter()
        .zip(earlier)
        .flat_map(|(server, count)| server.calls().split_off(count));
    judge::Outcome {
        answer,
        calls: calls.collect(),
    }
}

/// Every approval is granted, so that none hides a wrong choice.
fn has_ended(home: &Home, thread: u64) -> bool {
    for approval in home.discord.with_button("Approve") {
        home.discord.press(OWNER, &approval, "Approve");
    }
    // The model needs the processor more than this does.
    std::thread::sleep(Duration::from_millis(300));
    let at_work = format!(
        "SELECT (SELECT count(*) FROM outbox) + count(*) FROM turns
        WHERE state IN ('queued', 'running') AND address ->> 'channel' = {thread}
            AND id NOT IN (SELECT turn FROM questions WHERE resolution IS NULL)"
    );
    home.count(&at_work) == 0
}
