//! Lets the requester's next message, or an edit, join the run that is answering them.
//!
//! That is the turn's own run or, after a hand-over, the subagent's. The engine only offers a
//! message. It joins in one transaction with its step, or else gets a turn of its own.

use tracing::debug;

use super::{
    agent_run::AgentRun,
    context::opening,
    decide::{attempt::Attempt, connection, guided},
    error::RunError,
    journal::Journal,
    task::Task,
    team::toolset::Toolset,
};
use crate::{
    domain::{
        ids::TurnId,
        message::CallMode,
        request::{Mode, Request, Turn},
        step::Step,
    },
    store::StoreError,
};

/// The run that has called a subagent.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    pub agent_run: &'a AgentRun,
    pub journal: &'a Journal,
}

/// Takes messages into one run.
pub struct Steering<'a> {
    /// With all that has joined its request.
    agent_run: AgentRun,
    toolset: &'a Toolset,
    journal: &'a Journal,
    parent: Option<Parent<'a>>,
    /// A message that is not for this subagent. It holds up those behind it, to keep their order.
    passed_over: Option<TurnId>,
}

impl<'a> Steering<'a> {
    pub fn new(
        agent_run: &AgentRun,
        toolset: &'a Toolset,
        journal: &'a Journal,
        parent: Option<Parent<'a>>,
    ) -> Self {
        Self {
            agent_run: agent_run.clone(),
            toolset,
            journal,
            parent,
            passed_over: None,
        }
    }

    /// The run, with its request as it now stands.
    pub fn agent_run(&self) -> AgentRun {
        self.agent_run.clone()
    }

    /// The task, with what has joined it.
    pub fn task(&self, first: &Task) -> Task {
        if self.parent.is_none() {
            return Task::of_request(self.agent_run.request());
        }
        let mut task = first.clone();
        for step in self.journal.own_steps() {
            if let Step::Joined { words, .. } = step {
                task.words = format!("{}\n{words}", task.words);
                task.kind = None;
            }
        }
        task
    }

    /// Has the next message join, if there is one for this run. Returns whether there was.
    pub async fn take_in(&mut self) -> Result<bool, RunError> {
        match self.next_offer().await? {
            Some(offer) => self.join(offer).await,
            None => Ok(false),
        }
    }

    /// Whether something has joined that makes these calls, which were chosen without it, void.
    /// An edit does. So does any message in guided mode, where choosing again costs little.
    pub async fn overtakes(&mut self, step: &Step, mode: CallMode) -> Result<bool, RunError> {
        if step.as_reply().is_none_or(|reply| reply.calls.is_empty()) {
            return Ok(false);
        }
        match self.next_offer().await? {
            Some(offer) if offer.request.is_edit || mode == CallMode::Guided => {
                self.join(offer).await
            }
            _ => Ok(false),
        }
    }

    async fn next_offer(&self) -> Result<Option<Turn>, StoreError> {
        let agent_run = &self.agent_run;
        if !agent_run.is_direct || agent_run.request().mode != Mode::Talk {
            return Ok(None);
        }
        let turn = agent_run.run.turn;
        let offers = agent_run.store().read(move |db| db.offers(turn)).await?;
        let first = offers.into_iter().next();
        Ok(first.filter(|offer| Some(offer.id) != self.passed_over))
    }

    /// Returns false if the message is for someone else.
    async fn join(&mut self, offer: Turn) -> Result<bool, RunError> {
        // Boxed, or every run would carry a large future that is seldom awaited.
        if !Box::pin(self.is_for_this_run(&offer.request)).await? {
            self.passed_over = Some(offer.id);
            return Ok(false);
        }
        let agent_run = &self.agent_run;
        let with_the_turns_rights = Request {
            person: agent_run.request().person.clone(),
            limits: agent_run.request().limits,
            // They are shown with the message, so a subagent need not read them as well.
            files: Vec::new(),
            ..offer.request.clone()
        };
        let hearing = agent_run.serving(with_the_turns_rights);
        let steps = Box::pin(opening::joining(&hearing, self.toolset)).await?;

        let turn = agent_run.run.turn;
        let run = agent_run.run.id;
        let conversation = agent_run.conversation();
        let above = self.parent.map(|parent| parent.agent_run);
        let above = above.map(|parent| (parent.run.id, parent.conversation()));
        let stored = agent_run.store().write(move |db| {
            let Some(request) = db.take_in(turn, &offer)? else {
                return Ok(None);
            };
            for step in &steps {
                db.append(run, conversation, step)?;
            }
            // The conversation's history is the parent's, and must have all that the person said.
            if let (Some((run, conversation)), Some(joined)) = (above, steps.last()) {
                db.append(run, conversation, joined)?;
            }
            Ok(Some(request))
        });
        if let Some(request) = stored.await? {
            self.agent_run = self.agent_run.serving(request);
            self.journal.reload().await?;
            if let Some(parent) = self.parent {
                parent.journal.reload().await?;
            }
        }
        Ok(true)
    }

    /// A subagent gets only what its parent would route to it.
    async fn is_for_this_run(&self, message: &Request) -> Result<bool, RunError> {
        let Some(Parent { agent_run, journal }) = self.parent.filter(|_| !message.is_edit) else {
            return Ok(true);
        };
        let toolset = &agent_run.toolset().await;
        let task = &Task::of_request(message);
        let subagent = &self.agent_run;
        let route = |connection| async move {
            let attempt = Attempt::new(agent_run, toolset, journal, task, connection);
            guided::goes_to(&attempt, subagent.agent(), &subagent.request().text).await
        };
        match connection::with_model(agent_run, route).await {
            Err(RunError::Model(error)) => {
                debug!("A message waits for its own turn, since it was not routed: {error}");
                Ok(false)
            }
            result => result,
        }
    }
}
