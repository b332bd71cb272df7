//! A command's reply as Markdown, for Discord and the terminal.

use std::sync::Arc;

use itertools::Itertools;

use crate::{
    config::Agent,
    domain::{identity::Admitted, lesson::Lesson, schedule::StoredSchedule},
    engine::{
        commands::{AccessChange, AccessList, Command, Diagnostics, Notes, Reply, StatusReport},
        insight::{tables, transcript},
        scheduler,
    },
    util::{secrets::Secrets, text, time},
};

const MAX_PROMPT_CHARACTERS: usize = 300;
const MAX_DESCRIPTION_CHARACTERS: usize = 200;
/// At four bytes each, this still fits a Discord upload.
const MAX_ATTACHED_CHARACTERS: usize = 2_000_000;

/// A text file that goes with a reply.
pub struct Attached {
    pub name: String,
    pub text: String,
}

/// The file that goes with the reply, if it has one.
pub fn attached(reply: &Reply) -> Option<Attached> {
    let Reply::Trace { transcripts, .. } = reply else {
        return None;
    };
    let root = &transcripts.first()?.run;
    Some(Attached {
        name: format!("trace-{}.txt", root.id),
        text: text::clip(&transcript::as_text(transcripts), MAX_ATTACHED_CHARACTERS),
    })
}

/// The reply without any secret. Take `secrets` from the settings as they are after the command,
/// which may have reloaded them.
pub fn render(reply: &Reply, secrets: &Secrets) -> String {
    secrets.mask(&unmasked(reply))
}

fn unmasked(reply: &Reply) -> String {
    match reply {
        Reply::Asking { agent, prompt } => {
            let prompt = text::clip(&text::one_line(prompt), MAX_PROMPT_CHARACTERS);
            format!("Asking {agent}: {prompt}")
        }
        Reply::NewConversation => "A new conversation starts here.".to_owned(),
        Reply::Stopping => "Stopping.".to_owned(),
        Reply::Withdrawn => "Your waiting messages are withdrawn.".to_owned(),
        Reply::Undone => {
            "I have forgotten the last exchange. What its tools did stays done.".to_owned()
        }
        Reply::Retrying => "Trying again.".to_owned(),
        Reply::Taught(lesson) => {
            format!(
                "I have learned that this goes to {}. Trying again.",
                lesson.handler()
            )
        }
        Reply::Lessons(all) if all.is_empty() => "Nothing has been taught.".to_owned(),
        Reply::Lessons(all) => all.iter().map(lesson_line).join("\n"),
        Reply::LessonForgotten => "Forgotten.".to_owned(),
        Reply::Model(name) => format!("This conversation uses `{}`.", text::label(name)),
        Reply::Notes(all) if all.is_empty() => "There are no notes here.".to_owned(),
        Reply::Notes(all) => all.iter().map(notes_section).join("\n\n"),
        Reply::NotesCleared { kept_backup: false } => "The notes here are cleared.".to_owned(),
        Reply::NotesCleared { kept_backup: true } => {
            "The notes here are cleared. MEMORY.md was renamed to MEMORY.md.bak.".to_owned()
        }
        Reply::OwnNotesCleared => "Your notes are cleared. What an owner wrote stays.".to_owned(),
        Reply::Agents(agents) if agents.is_empty() => "There are no subagents.".to_owned(),
        Reply::Agents(agents) => agents.iter().map(agent_line).join("\n"),
        Reply::Status(report) => status(report),
        Reply::Trace { runs, .. } => code_block(&tables::trace(runs)),
        Reply::Usage(rows) => code_block(&tables::usage(rows)),
        Reply::Help(commands) => commands.iter().copied().map(help_line).join("\n"),
        Reply::Schedules(all) if all.is_empty() => "Nothing is scheduled here.".to_owned(),
        Reply::Schedules(all) => all.iter().map(schedule_line).join("\n"),
        Reply::ScheduleCancelled => "Cancelled.".to_owned(),
        Reply::ScheduleFired => "Running it now.".to_owned(),
        Reply::Reloaded { warnings } if warnings.is_empty() => "Reloaded.".to_owned(),
        Reply::Reloaded { warnings } => {
            let warnings = code_block(&warnings.join("\n"));
            format!("Reloaded, with warnings:\n{warnings}")
        }
        Reply::PauseChanged(sentence) => sentence.clone(),
        Reply::AccessChanged(changes) => changes.iter().map(access_change).join("\n"),
        Reply::Access(list) => access_list(list),
    }
}

fn code_block(content: &str) -> String {
    text::fenced("", content)
}

fn notes_section(notes: &Notes) -> String {
    let lines = notes.lines.join("\n");
    match &notes.subagent {
        Some(subagent) => format!("**Notes of {subagent}**\n{lines}"),
        None => format!("**Notes**\n{lines}"),
    }
}

fn agent_line(agent: &Arc<Agent>) -> String {
    let description = text::clip(&agent.description, MAX_DESCRIPTION_CHARACTERS);
    format!(
        "- `{}` on `{}`: {description}",
        agent.name, agent.model.name
    )
}

/// One item of a list of lessons.
pub fn lesson_line(lesson: &Lesson) -> String {
    format!("- #{} to {}: {}", lesson.id, lesson.handler(), lesson.words)
}

fn schedule_line(schedule: &StoredSchedule) -> String {
    format!("- {}", scheduler::describe(schedule))
}

fn help_line(command: &Command) -> String {
    let mut words = vec![command.name.to_owned()];
    for parameter in command.parameters {
        if parameter.required {
            words.push(parameter.name.to_owned());
        } else {
            words.push(format!("[{}]", parameter.name));
        }
    }
    format!("`/{}`: {}", words.join(" "), command.about)
}

fn status(report: &StatusReport) -> String {
    let StatusReport { model, window, .. } = report;
    let open = text::plural(report.open_requests, "request");
    let mut lines = vec![
        format!("Model: `{model}`, with a window of {window} tokens"),
        format!("Here: {open} open"),
    ];
    if let Some(pause) = report.pause {
        let until = match pause.until {
            Some(end) => time::local(end, &report.zone),
            None => "an owner resumes".to_owned(),
        };
        lines.push(format!("Paused until {until}"));
    }
    if let Some(diagnostics) = &report.diagnostics {
        lines.extend(diagnostic_lines(diagnostics));
    }
    for progress in &report.running {
        lines.push(code_block(&progress.lines().join("\n")));
    }
    lines.join("\n")
}

fn diagnostic_lines(diagnostics: &Diagnostics) -> Vec<String> {
    let mut lines = vec![format!(
        "Model host: {} running, {} in the queue",
        diagnostics.running_calls, diagnostics.waiting_calls
    )];
    for server in &diagnostics.failed_servers {
        lines.push(format!("The MCP server `{server}` is down; see the log"));
    }
    let version = env!("CARGO_PKG_VERSION");
    let uptime = time::short(diagnostics.uptime);
    lines.push(format!("llamero {version}, up for {uptime}"));
    lines
}

fn mention(who: Admitted) -> String {
    match who {
        Admitted::User(user) => format!("<@{user}>"),
        Admitted::Role(role) => format!("<@&{role}>"),
    }
}

fn access_change(change: &AccessChange) -> String {
    match *change {
        AccessChange::Added(who) => format!("{} is now a member.", mention(who)),
        AccessChange::Revoked(who) => format!(
            "{} has no access or lasting approvals of their own now.",
            mention(who)
        ),
        AccessChange::StillInSettings(who) => format!(
            "{} has no lasting approvals now, but stays a member until removed from \
             `gateway.allow`.",
            mention(who)
        ),
    }
}

fn access_list(list: &AccessList) -> String {
    let owners = list.owners.iter().copied().map(Admitted::User).map(mention);
    let named = list.in_settings.iter().copied().map(mention);
    let channels = list
        .channels
        .iter()
        .map(|id| format!("everyone in <#{id}>"));
    let guilds = list
        .guilds
        .iter()
        .map(|id| format!("everyone in server {id}"));
    let in_settings = named.chain(channels).chain(guilds);
    let added = list.added.iter().copied().map(mention);
    let approvals = list
        .lasting_approvals
        .iter()
        .map(|(person, tool)| format!("<@{}> `{tool}`", u64::from(*person)));
    let lines = [
        titled_list("Owners", owners),
        titled_list("Members in the settings", in_settings),
        titled_list("Members added here", added),
        titled_list("Lasting approvals", approvals),
    ];
    lines.join("\n")
}

fn titled_list(title: &str, mut entries: impl Iterator<Item = String>) -> String {
    let entries = entries.join(", ");
    if entries.is_empty() {
        format!("{title}: none")
    } else {
        format!("{title}: {entries}")
    }
}
