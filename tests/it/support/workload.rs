//! A mixed workload of numbered jobs, for the crash test and the soak.
//!
//! The model's replies depend only on the request, so they are right however often a turn is
//! resumed.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde_json::json;

use super::check::prose;
use super::discord::{Discord, Message, Post, owner};
use super::guided::{act, no_calls, picked, route};
use super::home::Home;
use super::mcp::Mcp;
use super::model::{Gate, MAIN, Reply, Request, UNNAMED, call, delegate, say, wait};

/// Added to a job's number, it gives that of a job of the same kind that is sent after it.
pub const FOLLOW_UP: usize = 1_000_000;
/// How code begins its answer for a guided call that worked, and one that a crash interrupted.
const REPORTS: [&str; 3] = ["Done: ", "I could not ", "I tried to "];
/// How a call's result begins in a prompt for a guided answer.
const GUIDED_RESULT: &str = "[You used ";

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
            _ => answer(request, token_pause),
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
            let schema = request.schema();
            let has_acted = request
                .said_by("assistant")
                .concat()
                .contains(&task(number));
            let choice = if schema["properties"].get("kind").is_some() {
                route(["desk", "upper", "chat", "chat", "chat"][number % 5])
            } else if has_acted && schema["properties"]["calls"]["minItems"] == 0 {
                no_calls()
            } else {
                act(tool, json!({argument: task(number)}))
            };
            say(&choice.to_string())
        }
    };
    home.model.habit_of_choosing(UNNAMED, |request| {
        let values = json!({"tool": "echo", "plan": "same", "text": task(job_number(request))});
        say(&picked(request, &values).to_string())
    });
    home.model.habit_of_choosing(MAIN, choosing("echo", "text"));
    home.model
        .habit_of_choosing("upper", choosing("ask_lower", "prompt"));
    home.model
        .habit_of_choosing("lower", choosing("echo", "text"));
    for agent in [MAIN, "upper"] {
        home.model
            .habit(agent, move |request| answer(request, token_pause));
    }
    home.model.habit("lower", |_| say("Echoed it."));
}

/// A follow-up's answer is also that of the job before it, if the two have become one turn.
fn answer(request: &Request, token_pause: Duration) -> Reply {
    let number = job_number(request);
    if request.text.contains(&endless_task(number)) {
        return wait(&Gate::new());
    }
    let length = if number % 5 == 2 { 2500 } else { 100 };
    let mut text = format!("Start-{number}. {} End-{number}.", prose(length));
    if let Some(first) = number.checked_sub(FOLLOW_UP)
        && is_still_open(request, first)
    {
        text = format!("Start-{first}. {text} End-{first}.");
    }
    Reply::default().trickle(&text, length / 4, token_pause)
}

/// Whether the request shows this job, and no answer to it.
fn is_still_open(request: &Request, number: usize) -> bool {
    // A subagent's report reads like an answer, but has not reached the person.
    let talk: String = request
        .messages()
        .iter()
        .filter(|message| message["role"] != "tool")
        .filter_map(|message| message["content"].as_str())
        .filter(|content| !content.starts_with(GUIDED_RESULT))
        .collect();
    let Some((_, since)) = talk.split_once(&task(number)) else {
        return false;
    };
    !since.contains(&format!("Start-{number}.")) && !REPORTS.iter().any(|it| since.contains(it))
}

pub fn task(number: usize) -> String {
    format!("Do job-{number}.")
}

/// The model never answers it, so only a deletion ends its turn.
pub fn endless_task(number: usize) -> String {
    format!("{} Take your time.", task(number))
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
    /// The message that it may share a turn with.
    pub partner: Option<u64>,
}

impl Job {
    pub fn post(discord: &Discord, number: usize, channel: u64) -> Self {
        Self::of(discord, number, owner(&task(number)).at(channel))
    }

    pub fn of(discord: &Discord, number: usize, post: Post) -> Self {
        Self {
            number,
            question: discord.post(post),
            partner: None,
        }
    }

    /// How many messages show the start of the answer, and how many its end.
    pub fn answers(&self, discord: &Discord) -> (usize, usize) {
        let posts = self.posts_since(discord);
        let count = |word| {
            posts
                .iter()
                .filter(|post| post.text.contains(&format!("{word}-{}.", self.number)))
                .count()
        };
        let reports_to = |message| {
            let replies = posts.iter().filter(|post| post.reply_to == Some(message));
            replies
                .filter(|post| REPORTS.iter().any(|it| post.text.starts_with(it)))
                .count()
        };
        let mut reports = reports_to(self.question.id);
        if reports + count("Start") == 0 {
            reports = self.partner.map_or(0, reports_to);
        }
        (count("Start") + reports, count("End") + reports)
    }

    pub fn is_answered(&self, discord: &Discord) -> bool {
        self.answers(discord).1 > 0
    }

    pub fn was_given_up(&self, discord: &Discord) -> bool {
        static NOTICE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("(?i)g[ai]v(e|en|ing) up|crash").unwrap());
        let is_meant = |id| id == self.question.id || Some(id) == self.partner;
        self.posts_since(discord)
            .iter()
            .any(|post| post.reply_to.is_some_and(is_meant) && NOTICE.is_match(&post.text))
    }

    /// The notice replies to the last message of a turn, so an earlier partner's does not count.
    pub fn was_told_of_restore(&self, discord: &Discord) -> bool {
        let own = self.question.id;
        let is_meant = |id| id == own || (id > own && Some(id) == self.partner);
        self.posts_since(discord).iter().any(|post| {
            post.reply_to.is_some_and(is_meant) && post.text.contains("restored from a backup")
        })
    }

    /// A message that is already streaming can become the answer to a follow-up too.
    fn posts_since(&self, discord: &Discord) -> Vec<Message> {
        let id = self.question.id;
        let first = self.partner.map_or(id, |partner| partner.min(id));
        discord.posts_after(self.question.channel, first)
    }
}

/// The server's calls that repeat an earlier one.
pub fn repeated_calls(server: &Mcp) -> Vec<String> {
    let mut made = std::collections::HashSet::new();
    let calls = server.calls().into_iter();
    calls.filter(|call| !made.insert(call.clone())).collect()
}
