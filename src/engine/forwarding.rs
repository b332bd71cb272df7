//! Methods for the callers that hold an `Engine` and not an `EngineHandle`.

use std::sync::Arc;

use super::{
    Answer, Attachment, DecideError, Engine, access, bot,
    commands::{self, Kind},
    intake, local, reload,
};
use crate::{
    agent::AgentRegistry,
    config::SettingsError,
    domain::{
        approval::Verdict,
        identity::{Address, Person, Place, Rank},
        ids::{ApprovalId, ConversationId, RoleId, TurnId, UserId},
        outbox::OutboxItem,
        platform::Platform,
        request::Request,
    },
    store::StoreError,
};

impl Engine {
    pub fn local_request(&self, agent: Option<&str>, prompt: &str) -> Result<Request, String> {
        local::request(&self.config(), agent, prompt)
    }

    pub async fn converse(
        &self,
        request: Request,
        verdict: Verdict,
        on_item: impl Fn(&OutboxItem),
    ) -> Result<Answer, String> {
        local::converse(self, request, verdict, on_item).await
    }

    pub async fn serve(self: &Arc<Self>, platform: Arc<dyn Platform>) -> Result<(), StoreError> {
        self.services.platform.attach(platform);
        bot::become_bot(self).await
    }

    pub async fn reload(self: &Arc<Self>) -> Result<Arc<AgentRegistry>, SettingsError> {
        reload::reload(self).await
    }

    pub async fn admit(&self, request: Request) -> Result<Option<ConversationId>, StoreError> {
        self.store
            .write(move |db| intake::admit(db, &request))
            .await
    }

    pub async fn submit(
        &self,
        request: Request,
        attachments: Vec<Attachment>,
    ) -> Result<Option<TurnId>, StoreError> {
        intake::submit(self, request, attachments).await
    }

    pub fn cancel(&self, person: &Person, address: Address, only: Option<TurnId>) -> usize {
        self.active_turns.cancel(person, address, only)
    }

    pub async fn decide(
        &self,
        person: &Person,
        id: ApprovalId,
        verdict: Verdict,
    ) -> Result<Option<&'static str>, StoreError> {
        match access::decide(&self.store, person, id, verdict).await {
            Ok(()) => Ok(None),
            Err(DecideError::NotAnOwner) => Ok(Some("Only an owner can decide this.")),
            Err(DecideError::AlreadyDecided) => Ok(Some("That has already been decided.")),
            Err(DecideError::Store(error)) => Err(error),
        }
    }

    pub async fn completions(&self, kind: Kind, typed: &str) -> Vec<String> {
        commands::completions(self, kind, typed).await
    }

    pub async fn take_outbox_item(
        &self,
        address: Address,
        until_idle: bool,
    ) -> Result<Option<OutboxItem>, StoreError> {
        local::take_outbox_item(self, address, until_idle).await
    }

    pub fn owners(&self) -> Vec<UserId> {
        access::owners(self)
    }

    pub async fn rank<E: From<StoreError>>(
        &self,
        user: UserId,
        place: &Place,
        roles: impl Future<Output = Result<Vec<RoleId>, E>>,
    ) -> Result<Option<Rank>, E> {
        access::rank(self, user, place, roles).await
    }
}
