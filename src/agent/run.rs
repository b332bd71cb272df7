//! The loop.

use std::path::PathBuf;

use super::{
    AgentRun, RunError, ask, compact, gate,
    journal::Journal,
    moves::{self, Move},
    opening,
    toolset::Toolset,
};
use crate::{
    domain::{
        event::EventKind,
        run::{Outcome, Status},
        step::Step,
    },
    store::StoreError,
    util::time,
};

/// What an agent is asked to do.
pub struct Task {
    pub text: String,
    pub images: Vec<PathBuf>,
}

impl AgentRun {
    /// Runs a turn's own run to its end. Dropping the future stops the whole tree, and leaves it resumable.
    pub async fn answer(&self) -> Result<Outcome, StoreError> {
        let request = &self.context.turn.request;
        self.check_lateness();
        self.work(&Task {
            text: request.whole_text(),
            images: request.images.clone(),
        })
        .await
    }

    pub(super) async fn work(&self, task: &Task) -> Result<Outcome, StoreError> {
        if let Some(outcome) = &self.run.outcome {
            return Ok(outcome.clone());
        }
        self.emit(EventKind::Started {
            agent: self.agent().name.clone(),
        });
        let journal = Journal::load(self).await?;
        let limit = self.agent().timeout;
        let outcome = tokio::select! {
            result = self.steps(task, &journal) => match result {
                Ok(outcome) => outcome,
                Err(RunError::Store(error)) => return Err(error),
                Err(error) => Outcome::new(Status::Failed, self.registry.config.secrets.mask(&error.to_string())),
            },
            () = self.clock.runs_out(limit) => {
                moves::out_of(&journal.own_steps(), &format!("ran out of its time of {}", time::short(limit.unwrap_or_default())))
            }
        };
        let outcome = self.close(&journal, outcome).await?;
        self.emit(EventKind::Ended(outcome.status));
        Ok(outcome)
    }

    async fn steps(&self, task: &Task, journal: &Journal) -> Result<Outcome, RunError> {
        let toolset = Toolset::gather(&self.registry, self.agent(), self.availability()).await;
        loop {
            match moves::next(&journal.own_steps(), self.agent().max_turns) {
                Move::Begin => opening::begin(self, &toolset, task, journal).await?,
                Move::Ask => {
                    journal
                        .append(ask::model(self, &toolset, journal).await?)
                        .await?
                }
                Move::Call(..) if self.limits().route_only => {
                    return Ok(Outcome::new(Status::Partial, ""));
                }
                Move::Call(calls, in_reply) => {
                    gate::run_all(self, &toolset, journal, &calls, in_reply).await?
                }
                Move::Nudge(text) => {
                    journal
                        .append(Step::Nudge {
                            text: text.to_owned(),
                        })
                        .await?
                }
                Move::Relay(call) => return self.outcome_of(call).await,
                Move::End(outcome) => return Ok(outcome),
            }
        }
    }

    async fn outcome_of(&self, call: String) -> Result<Outcome, RunError> {
        let parent = self.run.id;
        let child = self
            .services
            .store
            .read(move |db| db.run_for_call(parent, &call))
            .await?;
        child
            .and_then(|run| run.outcome)
            .ok_or_else(|| RunError::Other("The subagent's answer is no longer stored.".to_owned()))
    }

    /// Records the end, and leaves the conversation fit for its next turn.
    async fn close(&self, journal: &Journal, mut outcome: Outcome) -> Result<Outcome, StoreError> {
        let (run, conversation, failed) = (
            self.run.clone(),
            self.conversation(),
            outcome.status == Status::Failed,
        );
        // An answer that the model did not write is stored as its reply, so that its history has what the person saw.
        let spoke_last = matches!(journal.own_steps().last(), Some(Step::Reply { calls, .. }) if calls.is_empty());
        let mut closing = None;
        if conversation.is_some() && !spoke_last && !failed && !outcome.text.is_empty() {
            let text = self
                .context
                .conversation_files
                .fit("answer.txt", outcome.text.clone(), self.window().part(4))
                .await;
            closing = Some(Step::Reply {
                text,
                calls: Vec::new(),
                cut_off: false,
            });
        }
        let end = self.services.store.write(move |db| {
            closing.map(|step| db.append(run.id, conversation, &step)).transpose()?;
            // An image that the host cannot read would fail every later turn too.
            if conversation.filter(|_| failed).map(|id| db.drop_images(id)).transpose()? == Some(true) {
                outcome.text.push_str("\nIn case an image was the cause, I have set this conversation's images aside.");
            }
            db.end_run(&run, &outcome).map(|()| outcome)
        });
        end.await
    }

    /// Summarises the conversation's older part if it is nearing the window, so that the next person need not wait.
    pub async fn tidy(mut self) -> Result<(), RunError> {
        self.idle = true;
        let (toolset, journal) = (
            Toolset::gather(&self.registry, self.agent(), self.availability()).await,
            Journal::load(&self).await?,
        );
        compact::when_idle(&self, &toolset, &journal).await
    }
}
