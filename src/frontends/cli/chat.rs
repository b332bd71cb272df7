//! `llamero chat`

use std::{
    collections::VecDeque,
    io::{self, IsTerminal},
};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use super::{input::Input, live::Live, screen};
use crate::{
    config::Config,
    domain::{
        approval::{Question, Verdict},
        identity::Place,
        ids::ApprovalId,
        outbox::OutboxItem,
        run::Status,
    },
    engine::{
        DecideError, EngineHandle,
        commands::{Invocation, Refusal},
        local_owner,
    },
    frontends::markdown,
    util::text,
};

pub async fn run(config: Config) -> Result<()> {
    let engine = EngineHandle::start(config).await?;
    let _downloads = screen::show_downloads(&engine);
    let is_interactive = io::stdin().is_terminal();
    if is_interactive {
        screen::complain(&format!(
            "Talking to {}. /help lists the commands, Ctrl-C stops an answer, and Ctrl-D leaves.",
            engine.config().main.model.name
        ));
    }
    let mut chat = Chat {
        engine: engine.clone(),
        place: Place::terminal(),
        input: Input::start(is_interactive),
        live: Live::with_answer(&engine),
        is_interactive,
        approvals: VecDeque::new(),
        is_asked: false,
    };
    let result = chat.talk().await;
    chat.live.mute();
    engine.stop().await;
    result
}

/// One conversation on stdin and stdout.
struct Chat {
    engine: EngineHandle,
    place: Place,
    input: Input,
    live: Live,
    is_interactive: bool,
    /// The next line answers the first of these.
    approvals: VecDeque<(ApprovalId, Question)>,
    /// An agent waits for the next line.
    is_asked: bool,
}

impl Chat {
    async fn talk(&mut self) -> Result<()> {
        let address = self.place.address;
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        loop {
            if self.input.is_idle() && self.wants_line().await? {
                self.prompt();
            }
            let until_idle = self.input.has_ended();
            if until_idle && std::mem::take(&mut self.is_asked) {
                self.engine.cancel(&local_owner(), address, None);
            }
            tokio::select! {
                item = self.engine.take_outbox_item(address, until_idle) => {
                    let Some(item) = item? else { return Ok(()) };
                    self.show(item).await?;
                }
                line = self.input.line(), if self.input.is_reading() => {
                    self.live.unmute();
                    // The end of the input is an empty line, which denies an open approval.
                    let line = line.unwrap_or_default();
                    self.take_line(line.trim()).await?;
                }
                _ = interrupt.recv() => {
                    let cancelled = self.engine.cancel(&local_owner(), address, None);
                    if cancelled == 0 || !self.is_interactive {
                        return Ok(());
                    }
                }
                _ = terminate.recv() => return Ok(()),
            }
        }
    }

    async fn wants_line(&self) -> Result<bool> {
        if self.is_asked || !self.approvals.is_empty() {
            return Ok(true);
        }
        Ok(!self.engine.is_busy(self.place.address).await?)
    }

    fn prompt(&mut self) {
        self.live.mute();
        let Some((_, question)) = self.approvals.front() else {
            self.input.prompt("> ");
            return;
        };
        let agent = &question.agent;
        let tool = &question.call.name;
        let arguments = text::exact_json(&question.call.arguments);
        if let Some(wording) = &question.wording {
            screen::complain(&format!("{agent} wants to {wording}."));
        }
        screen::complain(&format!("{agent} wants to call {tool} with {arguments}"));
        if let Some(target) = question.unstated_target() {
            screen::complain(&format!("It acts on {}", text::exact_json(&target.into())));
        }
        if question.offer_always {
            self.input.prompt("Approve? [y]es, [a]lways, [N]o: ");
        } else {
            self.input.prompt("Approve? [y]es, [N]o: ");
        }
    }

    async fn take_line(&mut self, line: &str) -> Result<()> {
        if let Some((id, _)) = self.approvals.pop_front() {
            self.decide(id, verdict_in(line)).await?;
        } else if let Some(command) = command_in(line) {
            match self.carry_out(command).await {
                Ok(reply) => screen::print(&without_fences(&reply)),
                Err(refusal) => screen::complain(&refusal.to_string()),
            }
        } else if !line.is_empty() {
            self.is_asked = false;
            self.submit(line).await?;
        }
        Ok(())
    }

    async fn decide(&self, id: ApprovalId, verdict: Verdict) -> Result<()> {
        match self.engine.decide(&local_owner(), id, verdict).await {
            Ok(()) => {}
            Err(DecideError::Store(error)) => return Err(error.into()),
            Err(refusal) => screen::complain(&refusal.to_string()),
        }
        Ok(())
    }

    async fn carry_out(&self, command: &str) -> Result<String, Refusal> {
        let invocation = Invocation::parse(command, local_owner(), self.place)?;
        let reply = self.engine.command(&invocation).await?;
        Ok(match markdown::attached(&reply) {
            // It begins with what the reply shows.
            Some(file) => file.text,
            None => markdown::render(&reply, &self.engine.config().secrets),
        })
    }

    async fn submit(&self, line: &str) -> Result<()> {
        match self.engine.local_request(None, line) {
            Ok(mut request) => {
                request.place = self.place;
                self.engine.submit(request, Vec::new()).await?;
            }
            Err(why) => screen::complain(&why),
        }
        Ok(())
    }

    async fn show(&mut self, item: OutboxItem) -> Result<()> {
        match item {
            OutboxItem::Answer {
                status,
                text,
                footer,
                ..
            } => self.show_answer(status, &text, footer.as_deref()),
            OutboxItem::Approval {
                id,
                question,
                verdict: None,
            } => self.ask_for_approval(id, *question).await?,
            OutboxItem::Approval { id, .. } => self.approvals.retain(|(open, _)| *open != id),
            OutboxItem::Question {
                question,
                resolution,
                ..
            } => {
                self.is_asked = resolution.is_none();
                if self.is_asked {
                    self.live.finish(&question.in_words());
                }
            }
            OutboxItem::File { path, .. } => screen::print(&format!("File: {}", path.display())),
            OutboxItem::Notice { text, .. } | OutboxItem::Reminder { text, .. } => {
                screen::complain(&text);
            }
        }
        Ok(())
    }

    fn show_answer(&self, status: Status, text: &str, footer: Option<&str>) {
        if status == Status::Failed {
            self.live.fail();
            screen::complain(&format!("error: {text}"));
            return;
        }
        self.live.finish(text);
        if !self.is_interactive {
            return;
        }
        if status == Status::Cancelled {
            screen::complain("(Stopped.)");
        } else if let Some(footer) = footer {
            screen::complain(&format!("({footer})"));
        }
    }

    async fn ask_for_approval(&mut self, id: ApprovalId, question: Question) -> Result<()> {
        if self.is_interactive && !self.input.has_ended() {
            self.approvals.push_back((id, question));
            return Ok(());
        }
        // On a pipe every line is a turn, so none can be an answer.
        let tool = &question.call.name;
        screen::complain(&format!(
            "{tool} needs approval, which takes a terminal, so it was denied."
        ));
        self.decide(id, Verdict::Deny).await
    }
}

fn verdict_in(line: &str) -> Verdict {
    match line.to_lowercase().as_str() {
        "y" | "yes" => Verdict::Approve,
        "a" | "always" => Verdict::Always,
        _ => Verdict::Deny,
    }
}

/// What follows a leading slash, unless the line begins with a path such as `/etc/hosts`.
fn command_in(line: &str) -> Option<&str> {
    let command = line.strip_prefix('/')?;
    let first_word = command.split(' ').next()?;
    if first_word.contains('/') {
        return None;
    }
    Some(command)
}

/// Discord needs code fences to keep a table aligned, and a terminal does not.
fn without_fences(markdown: &str) -> String {
    markdown.replace("```\n", "").replace("\n```", "")
}
