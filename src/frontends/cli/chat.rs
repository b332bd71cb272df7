//! `llamero chat`

use std::{
    io::{self, BufRead, IsTerminal, Read},
    sync::{Arc, mpsc},
};

use anyhow::Result;
use rustyline::error::ReadlineError;
use tokio::signal::unix::{SignalKind, signal};

use super::screen::{self, Live};
use crate::{
    config::Config,
    domain::{
        approval::{Question, Verdict},
        identity::Place,
        ids::ApprovalId,
        outbox::OutboxItem,
        request::{Mode, Request},
        run::Status,
    },
    engine::{Engine, MAX_PROMPT_BYTES, commands::Invocation, local_owner},
    util::text,
};

pub async fn run(config: Config) -> Result<()> {
    let engine = Engine::start(config).await?;
    screen::show_downloads(&engine);
    let interactive = io::stdin().is_terminal();
    if interactive {
        screen::complain(&format!(
            "Talking to {}. /help lists the commands, Ctrl-C stops an answer, and Ctrl-D leaves.",
            engine.config().main.model.name
        ));
    }
    let live = Live::follow(&engine, io::stdout().is_terminal());
    let result = Chat {
        engine: &engine,
        place: Place::terminal(),
        live,
        interactive,
        approvals: Vec::new(),
    }
    .talk()
    .await;
    engine.stop().await;
    result
}

struct Chat<'a> {
    engine: &'a Arc<Engine>,
    place: Place,
    live: Live,
    interactive: bool,
    /// The next line answers the first of these.
    approvals: Vec<(ApprovalId, Question)>,
}

impl Chat<'_> {
    async fn talk(&mut self) -> Result<()> {
        let (address, (prompts, mut lines)) = (self.place.address, reader(self.interactive));
        let (mut interrupt, mut terminate) = (
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
        );
        let (mut reading, mut ended) = (false, false);
        loop {
            let busy = self.engine.store.read(move |db| {
                Ok(db.next_outbox_item(address)?.is_some()
                    || db
                        .open_turns(address)?
                        .iter()
                        .any(|turn| turn.request.mode != Mode::Background))
            });
            if !reading && !ended && (!self.approvals.is_empty() || !busy.await?) {
                self.live.mute(true);
                reading = prompts.send(self.prompt()).is_ok();
            }
            tokio::select! {
                item = self.engine.take_outbox_item(address, ended) => match item? {
                    Some(item) => self.show(item, ended).await?,
                    None => return Ok(()),
                },
                line = lines.recv(), if reading => {
                    self.live.mute(false);
                    (reading, ended) = (false, line.is_none());
                    self.take(line.as_deref().unwrap_or_default().trim()).await?;
                }
                _ = interrupt.recv() => if self.engine.cancel(&local_owner(), address, None) == 0 || !self.interactive { return Ok(()) },
                _ = terminate.recv() => return Ok(()),
            }
        }
    }

    fn prompt(&self) -> &'static str {
        match self.approvals.first() {
            Some((_, question)) => {
                screen::complain(&format!(
                    "{} wants to call {} with {}",
                    question.agent,
                    question.call.name,
                    text::exact_json(&question.call.arguments)
                ));
                if question.offer_always {
                    "Approve? [y]es, [a]lways, [N]o: "
                } else {
                    "Approve? [y]es, [N]o: "
                }
            }
            None => "> ",
        }
    }

    async fn take(&mut self, line: &str) -> Result<()> {
        let refusal = if !self.approvals.is_empty() {
            let verdict = match line.to_lowercase().as_str() {
                "y" | "yes" => Verdict::Approve,
                "a" | "always" => Verdict::Always,
                _ => Verdict::Deny,
            };
            self.engine
                .decide(&local_owner(), self.approvals.remove(0).0, verdict)
                .await?
                .map(str::to_owned)
        } else if line.is_empty() {
            None
        } else if let Some(command) = line
            .strip_prefix('/')
            .filter(|rest| !rest.split(' ').next().unwrap_or_default().contains('/'))
        {
            let reply = async {
                self.engine
                    .command(&Invocation::parse(command, local_owner(), self.place)?)
                    .await
            }
            .await;
            reply
                .map(|text| screen::print(&text.replace("```\n", "").replace("\n```", "")))
                .err()
                .map(|refusal| refusal.to_string())
        } else {
            match self.engine.local_request(None, line) {
                Ok(request) => self
                    .engine
                    .submit(
                        Request {
                            place: self.place,
                            ..request
                        },
                        Vec::new(),
                    )
                    .await
                    .map(|_| None)?,
                Err(why) => Some(why),
            }
        };
        if let Some(text) = refusal {
            screen::complain(&text);
        }
        Ok(())
    }

    async fn show(&mut self, item: OutboxItem, input_ended: bool) -> Result<()> {
        match item {
            OutboxItem::Answer {
                status: Status::Failed,
                text,
                ..
            } => {
                self.live.mute(false);
                screen::complain(&format!("error: {text}"));
            }
            OutboxItem::Answer {
                status,
                text,
                footer,
                ..
            } => {
                self.live.finish(&text);
                let stopped = (status == Status::Cancelled).then(|| "Stopped.".to_owned());
                stopped
                    .or(footer)
                    .filter(|_| self.interactive)
                    .iter()
                    .for_each(|line| screen::complain(&format!("({line})")));
            }
            OutboxItem::Approval {
                id,
                question,
                verdict: None,
            } if self.interactive && !input_ended => {
                self.approvals.push((id, question));
            }
            // On a pipe every line is a turn, so none can be an answer.
            OutboxItem::Approval {
                id,
                question,
                verdict: None,
            } => {
                screen::complain(&format!(
                    "{} needs approval, which takes a terminal, so it was denied.",
                    question.call.name
                ));
                self.engine
                    .decide(&local_owner(), id, Verdict::Deny)
                    .await?;
            }
            OutboxItem::Approval { id, .. } => self.approvals.retain(|(open, _)| *open != id),
            OutboxItem::File { path, .. } => screen::print(&format!("File: {}", path.display())),
            OutboxItem::Notice { text, .. } | OutboxItem::Reminder { text, .. } => {
                screen::complain(&text)
            }
        }
        Ok(())
    }
}

/// A thread that reads one line for each prompt that it is sent, until the input ends.
fn reader(
    interactive: bool,
) -> (
    mpsc::Sender<&'static str>,
    tokio::sync::mpsc::Receiver<String>,
) {
    let ((prompts, wanted), (found, lines)) =
        (mpsc::channel::<&str>(), tokio::sync::mpsc::channel(1));
    std::thread::spawn(move || {
        let mut editor = interactive
            .then(rustyline::DefaultEditor::new)
            .and_then(Result::ok);
        let mut read = |prompt: &str| match &mut editor {
            Some(editor) => match editor.readline(prompt) {
                Ok(line) if ["/exit", "/quit"].contains(&line.trim()) => None,
                Ok(line) => {
                    let _ = editor.add_history_entry(&line);
                    Some(line)
                }
                Err(ReadlineError::Interrupted) => Some(String::new()),
                Err(_) => None,
            },
            None => piped_line(),
        };
        while wanted
            .recv()
            .ok()
            .and_then(&mut read)
            .is_some_and(|line| found.blocking_send(line).is_ok())
        {}
    });
    (prompts, lines)
}

fn piped_line() -> Option<String> {
    let (mut input, mut bytes) = (io::stdin().lock(), Vec::new());
    (&mut input)
        .take(MAX_PROMPT_BYTES + 1)
        .read_until(b'\n', &mut bytes)
        .ok()
        .filter(|read| *read > 0)?;
    if !bytes.ends_with(b"\n") {
        input.skip_until(b'\n').ok()?;
    }
    Some(text::decode(&bytes).unwrap_or_else(|| String::from_utf8_lossy(&bytes).replace('\0', "")))
}
