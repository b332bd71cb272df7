//! What a decider may find out beyond its task. It can only read, and only what the requester may.

use std::sync::Arc;

use jiff::ZonedDateTime;
use serde_json::Value;

use crate::{
    agent::{
        agent_run::AgentRun,
        context::{
            known::{Freshness, Known},
            last_exchange::LastExchange,
            lessons::Lessons,
            sent_files::SentFiles,
            vision,
        },
        evidence::Evidence,
        team::toolset::Toolset,
    },
    config::Agent,
    documents::reader::table::Shape,
    domain::{effect::Effect, schedule::StoredSchedule},
    store::StoreError,
    tools::{Call, Tool, documents, schedule, table},
};

/// The conversation, the servers and the owner's files, as one run sees them.
#[derive(Clone, Copy)]
pub struct Surroundings<'a>(&'a AgentRun);

impl<'a> Surroundings<'a> {
    pub fn of(agent_run: &'a AgentRun) -> Self {
        Self(agent_run)
    }

    /// In the owner's zone.
    pub fn now(self) -> ZonedDateTime {
        self.0.config().now()
    }

    /// The things of this agent's servers.
    pub async fn known(self, agent: &Agent, freshness: Freshness) -> Result<Known, StoreError> {
        Known::of(self.0, agent, freshness).await
    }

    /// None for the first message, and for a run that is part of no conversation.
    pub async fn last_exchange(self) -> Result<Option<LastExchange>, StoreError> {
        LastExchange::of(self.0).await
    }

    /// The last one that this run's own agent had. Empty if it had none.
    pub async fn own_last_exchange(self) -> Result<LastExchange, StoreError> {
        LastExchange::of_agent(self.0).await
    }

    pub async fn evidence(self) -> Result<Evidence, StoreError> {
        Evidence::gather(self.0).await
    }

    pub async fn lessons(self, toolset: &Toolset) -> Result<Lessons, StoreError> {
        Lessons::of(self.0, toolset).await
    }

    /// The reminders and jobs that the requester could change.
    pub async fn schedules(self) -> Result<Vec<StoredSchedule>, StoreError> {
        schedule::listed(&self.0.context).await
    }

    pub async fn document_titles(self) -> Vec<String> {
        documents::titles(&self.0.context).await
    }

    /// The path of the last table that was sent in the conversation.
    pub async fn newest_table(self) -> Result<Option<String>, StoreError> {
        Ok(SentFiles::of(self.0).await?.newest_table())
    }

    /// None if the file cannot be read as a table.
    pub async fn table_shape(self, path: &str) -> Option<Shape> {
        table::shape(&self.0.context, path).await.ok()
    }

    pub async fn delegate_that_sees(self, toolset: &Toolset) -> Option<&Arc<Agent>> {
        vision::delegate_that_sees(self.0, toolset).await
    }

    /// What a call would do. None if the tool cannot tell from these arguments.
    pub fn effect_of(self, tool: &dyn Tool, arguments: Value) -> Option<Effect> {
        let call = Call {
            id: String::new(),
            arguments,
            context: self.0.context.clone(),
            budget: self.0.window(),
            limits: self.0.limits(),
        };
        tool.intent(&call).ok().map(|intent| intent.effect)
    }
}
