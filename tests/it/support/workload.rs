//! A mixed workload of numbered jobs, for the crash test and the soak.
//!
//! The model's replies depend only on the request, so they are right however often a turn is
//! resumed.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::json;

use super::check::prose;
use super::discord::{Discord, Message, owner};
use super::guided::{act, no_calls, route};
use super::home::Home;
use super::mcp::Mcp;
use super::model::{MAIN, Reply, Request, call, delegate, say};

/// Sets up the agents and their replies. Returns the server whose calls must never be repeated.
pub fn install(home: &Home, token_pause: Duration) -> Mcp {
    let server = home.shared_mcp("desk", "");
    home.set("model: {context_window: 32k, parallel: 2}");
    home.agent("upper", "tools: ['Agent(lower)']")
        .agent("lower", "tools: [mcp__desk__echo]");
    home.model.habit(MAIN, move |request| {
        let (number, acted) = progress(request);
        match number % 5 {
            0 if !acted => echo(number),
            1 if !acted => delegate("upper", &task(number)),
            _ => answer(number, token_pause),
        }
    });
    home.model
        .habit("upper", |request| match progress(request) {
            (number, false) => delegate("lower", &task(number)),
            _ => say("Passed it down."),
        });
    home.model
        .habit("lower", |request| match progress(request) {
            (number, false) => echo(number),
            _ => say("Echoed it."),
        });
    server
}

/// Has every agent of the workload guided. The main one then hands over, so `upper` answers.
pub fn guide(home: &Home, token_pause: Duration) {
    home.set("model: {tool_calling: guided}");
    let choosing = |tool: &'static str, argument: &'static str| {
        move |request: &Request| {
            let number = job_number(request);
            let choice = if request.schema()["required"][0] == "to" {
                route(&[["desk", "upper", "chat", "chat", "chat"][number % 5]])
            } else if request.news().contains("Result of") {
                no_calls()
            } else {
                act(tool, json!({argument: task(number)}))
            };
            say(&choice.to_string())
        }
    };
    home.model.habit_of_choosing(MAIN, choosing("echo", "text"));
    home.model
        .habit_of_choosing("upper", choosing("ask_lower", "prompt"));
    home.model
        .habit_of_choosing("lower", choosing("echo", "text"));
    for agent in [MAIN, "upper"] {
        home.model.habit(agent, move |request| {
            answer(job_number(request), token_pause)
        });
    }
    home.model.habit("lower", |_| say("Echoed it."));
}

fn answer(number: usize, token_pause: Duration) -> Reply {
    let length = if number % 5 == 2 { 2500 } else { 100 };
    let text = format!("Start-{number}. {} End-{number}.", prose(length));
    Reply::default().trickle(&text, length / 4, token_pause)
}

fn task(number: usize) -> String {
    format!("Do job-{number}.")
}

fn echo(number: usize) -> Reply {
    call("mcp__desk__echo", json!({"text": task(number)}))
}

/// The job that a request is about: the last one that it names.
fn job_number(request: &Request) -> usize {
    static JOB: LazyLock<Regex> = LazyLock::new(|| Regex::new("job-([0-9]+)").unwrap());
    let asked = request.said_by("user").concat();
    let last = JOB.captures_iter(&asked).last();
    last.map_or(0, |found| found[1].parse().unwrap())
}

/// The job, and whether the agent has made its call for it.
fn progress(request: &Request) -> (usize, bool) {
    let number = job_number(request);
    let mut calls = request
        .messages()
        .iter()
        .filter_map(|message| message.get("tool_calls"));
    (
        number,
        calls.any(|calls| calls.to_string().contains(&task(number))),
    )
}

pub struct Job {
    pub number: usize,
    pub question: Message,
}

impl Job {
    pub fn post(discord: &Discord, number: usize, channel: u64) -> Self {
        Self {
            number,
            question: discord.post(owner(&task(number)).at(channel)),
        }
    }

    /// How many messages show the start of the answer, and how many its end.
    pub fn answers(&self, discord: &Discord) -> (usize, usize) {
        let posts = discord.posts_after(self.question.channel, self.question.id);
        let count = |word| {
            posts
                .iter()
                .filter(|post| post.text.contains(&format!("{word}-{}.", self.number)))
                .count()
        };
        // In guided mode, code itself answers for a call that a crash interrupted.
        let is_report = |post: &&Message| {
            post.reply_to == Some(self.question.id) && post.text.starts_with("I could not do that")
        };
        let reports = posts.iter().filter(is_report).count();
        (count("Start") + reports, count("End") + reports)
    }

    pub fn is_answered(&self, discord: &Discord) -> bool {
        self.answers(discord).1 > 0
    }

    pub fn was_given_up(&self, discord: &Discord) -> bool {
        static NOTICE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(?i)g[ai]v(e|en|ing) up|crash").unwrap());
        let posts = discord.posts_after(self.question.channel, self.question.id);
        posts
            .iter()
            .any(|post| post.reply_to == Some(self.question.id) && NOTICE.is_match(&post.text))
    }
}

/// How many of the server's calls repeat an earlier one.
pub fn repeated_calls(server: &Mcp) -> usize {
    let calls = server.calls();
    calls.len() - calls.iter().collect::<std::collections::HashSet<_>>().len()
}
