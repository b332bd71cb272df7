//! The one seam between the engine and its front ends.

use std::sync::Arc;

use jiff::Timestamp;

use super::{
    Alert, AlertError, Answer, Attachment, Bookkeeping, Chat, ChatError, ChatUpdates, DecideError,
    Engine, Measurements, OwnerAction, Passes, Progress, access,
    commands::{self, Invocation, Kind, Refusal, Reply},
    insight::{Insight, metrics},
    intake::{self, alerts, api_chat, local},
    owner_actions,
    scheduler::snooze::{self, FiringError},
    turns::edits,
    upkeep::{instance_lock, reload, startup},
};
use crate::{
    config::{Config, Key, SettingsError},
    domain::{
        approval::Verdict,
        event::Event,
        identity::{Address, Person, PersonId, Place, Rank},
        ids::{
            ApprovalId, ConversationId, FiringId, MessageId, QuestionId, RoleId, TurnId, UserId,
        },
        outbox::OutboxItem,
        platform::Platform,
        request::{Mode, Request},
    },
    model::Download,
    store::{Change, StoreError},
    util::{files, listeners::Subscription},
};

/// All that a front end can do with the engine. Clones share one engine.
///
/// Listeners are called in place. They must not block, subscribe, or drop a subscription.
#[derive(Clone)]
pub struct EngineHandle {
    engine: Arc<Engine>,
}

/// Starting and stopping.
impl EngineHandle {
    /// Opens the database. Until [`Self::become_bot`], the engine works only on what is submitted.
    pub async fn start(config: Config) -> Result<Self, StoreError> {
        let engine = Engine::start(config).await?;
        Ok(Self { engine })
    }

    /// Resumes unfinished turns, starts the MCP servers, warms the models, keeps the schedules and
    /// forgets what is old. `llamero run` calls it once, before it logs in.
    pub async fn become_bot(&self) -> Result<(), StoreError> {
        startup::become_bot(&self.engine).await
    }

    /// Lets the work that needs Discord go on. Call it once after the login, and before delivering
    /// anything, because it also settles who the owners are where the settings name none.
    pub async fn attach_platform(
        &self,
        platform: Arc<dyn Platform>,
        application_owners: Vec<UserId>,
    ) -> Result<(), StoreError> {
        startup::attach_platform(&self.engine, platform, application_owners).await
    }

    /// Reads the settings again, and logs the outcome. After an error the old ones stay.
    pub async fn reload(&self) -> Result<(), SettingsError> {
        reload::reload(&self.engine).await?;
        Ok(())
    }

    /// Drops all work where it stands, to be resumed at the next start, and ends every server.
    pub async fn stop(&self) {
        self.engine.stop().await;
    }

    /// Like [`Self::stop`], for where nothing can be awaited.
    pub fn abandon(&self) {
        self.engine.abandon();
    }
}

/// Asking for something.
impl EngineHandle {
    /// Checks the limits, for a front end that would otherwise fetch attachments in vain. None if
    /// there is too much already, which the person is told once.
    pub async fn admit(&self, request: Request) -> Result<Option<ConversationId>, StoreError> {
        let store = &self.engine.store;
        store.write(move |db| intake::admit(db, &request)).await
    }

    /// Stores a request, whose answer will appear in the outbox. None if it was a duplicate, or
    /// was turned away with a notice.
    pub async fn submit(
        &self,
        request: Request,
        attachments: Vec<Attachment>,
    ) -> Result<Option<TurnId>, StoreError> {
        intake::submit(&self.engine, request, attachments).await
    }

    /// Stores an alert from a watched bot or a hook. Once this returns it outlasts a crash, and its
    /// answer, if it has one, will appear in its channel.
    pub async fn alert(&self, alert: Alert) -> Result<(), AlertError> {
        alerts::submit(&self.engine, alert).await
    }

    /// Starts a turn for a program that brings its own history and waits for the answer.
    pub async fn chat(&self, chat: Chat) -> Result<ChatUpdates, ChatError> {
        api_chat::begin(&self.engine, chat).await
    }

    /// Whether the rules let a key speak to a subagent directly.
    pub fn may_ask(&self, key: &Key, subagent: &str) -> bool {
        api_chat::may_ask(&self.config(), key, subagent)
    }

    /// A request by the local owner in a fresh conversation, or what is wrong with it.
    pub fn local_request(&self, agent: Option<&str>, prompt: &str) -> Result<Request, String> {
        local::request(&self.config(), agent, prompt)
    }

    /// Submits a local request and waits for it and its background runs, giving every approval the
    /// same verdict. Dropping the future stops the work.
    pub async fn converse(
        &self,
        request: Request,
        verdict: Verdict,
        on_item: impl Fn(&OutboxItem),
    ) -> Result<Answer, String> {
        local::converse(&self.engine, request, verdict, on_item).await
    }

    /// Cancels what is running at an address, or one turn there with its background runs. A member
    /// stops only their own. Returns how many turns were cancelled.
    pub fn cancel(&self, person: &Person, address: Address, only: Option<TurnId>) -> usize {
        self.engine.active_turns.cancel(person, address, only)
    }

    /// Answers an agent's question with the option at this position.
    pub async fn choose(
        &self,
        person: &Person,
        id: QuestionId,
        option: usize,
    ) -> Result<(), DecideError> {
        access::choose(&self.engine.store, person, id, option).await
    }

    /// Gives a verdict on a call that waits for approval.
    pub async fn decide(
        &self,
        person: &Person,
        id: ApprovalId,
        verdict: Verdict,
    ) -> Result<(), DecideError> {
        access::decide(&self.engine.store, person, id, verdict).await
    }

    /// Has a reminder that has fired come once more, and returns when.
    pub async fn snooze(&self, person: &Person, id: FiringId) -> Result<Timestamp, FiringError> {
        snooze::snooze(&self.engine.store, person, id).await
    }

    /// Settles a reminder that has fired, so that it can no longer be snoozed.
    pub async fn mark_done(&self, person: &Person, id: FiringId) -> Result<(), FiringError> {
        snooze::mark_done(&self.engine.store, person, id).await
    }

    /// Carries out a command. A refusal has no secrets in it; a reply's are masked when it is
    /// rendered.
    pub async fn command(&self, invocation: &Invocation) -> Result<Reply, Refusal> {
        commands::run(&self.engine, invocation).await
    }

    /// Does something as an owner, outside any conversation. Returns the turn that it has started,
    /// if it has. A refusal has no secrets in it.
    pub async fn act(&self, action: OwnerAction) -> Result<Option<TurnId>, Refusal> {
        let result = owner_actions::act(&self.engine, action).await;
        result.map_err(|refusal| refusal.masked(&self.config().secrets))
    }

    /// What a command's parameter could be, given what has been typed of it.
    pub async fn completions(&self, kind: Kind, typed: &str) -> Vec<String> {
        commands::completions(&self.engine, kind, typed).await
    }
}

/// Changing one's mind.
impl EngineHandle {
    /// Whether the message is still to be answered, so that an edit of it counts.
    pub async fn is_open(&self, message: MessageId) -> Result<bool, StoreError> {
        let open = self.engine.store.read(move |db| db.open_turn_for(message));
        Ok(open.await?.is_some())
    }

    /// Takes the request's message as it now reads, if it is still to be answered.
    pub async fn edit(
        &self,
        edited: Request,
        attachments: Vec<Attachment>,
    ) -> Result<(), StoreError> {
        edits::edit(&self.engine, edited, attachments).await
    }

    /// Drops or stops the message's turn, and takes it out of the history and out of recall.
    pub async fn delete(&self, message: MessageId) -> Result<(), StoreError> {
        let store = &self.engine.store;
        store.write(move |db| edits::delete(db, message)).await
    }

    /// Takes a message as `/stop`. False if its person has nothing to stop there.
    pub async fn stop_by_message(
        &self,
        person: PersonId,
        address: Address,
        message: MessageId,
    ) -> Result<bool, StoreError> {
        let store = &self.engine.store;
        store
            .write(move |db| edits::stop(db, person, address, message))
            .await
    }

    /// People's messages that are still to be answered, with the place of each one's turn.
    pub async fn open_messages(&self) -> Result<Vec<(Place, MessageId)>, StoreError> {
        self.engine.store.read(|db| db.open_messages()).await
    }

    /// Says that edits and deletions from before the login have been passed on. Until then, turns
    /// from an earlier process wait for a few seconds.
    pub fn messages_are_checked(&self) {
        let _ = self.engine.messages_checked.set(());
    }
}

/// Hearing what happens.
impl EngineHandle {
    /// Tells of every event of every run, in order. [`Self::progress_at`] already reflects it.
    pub fn subscribe(&self, listener: impl Fn(&Event) + Send + Sync + 'static) -> Subscription {
        self.engine.services.events.subscribe(listener)
    }

    /// Tells the address of each new item in the outbox.
    pub fn subscribe_to_outbox(
        &self,
        listener: impl Fn(Address) + Send + Sync + 'static,
    ) -> Subscription {
        self.engine.store.changes.subscribe(move |change| {
            if let Change::Outbox(address) = change {
                listener(*address);
            }
        })
    }

    /// Tells how far a model's download has come.
    pub fn subscribe_to_downloads(
        &self,
        listener: impl Fn(&Download) + Send + Sync + 'static,
    ) -> Subscription {
        self.engine.services.hosts.downloads.subscribe(listener)
    }

    /// Where something is waiting to be delivered.
    pub async fn addresses_with_outbox_items(&self) -> Result<Vec<Address>, StoreError> {
        let store = &self.engine.store;
        store.read(|db| db.addresses_with_outbox_items()).await
    }

    /// The oldest item for an address, with its id. It stays until it is marked as delivered, which
    /// a front end does along with its own bookkeeping.
    pub async fn next_outbox_item(
        &self,
        address: Address,
    ) -> Result<Option<(i64, OutboxItem)>, StoreError> {
        let store = &self.engine.store;
        store.read(move |db| db.next_outbox_item(address)).await
    }

    /// Waits for a terminal's next item, and removes it. With `until_idle`, None once the terminal
    /// has no turn left. Dropping the future loses nothing.
    pub async fn take_outbox_item(
        &self,
        address: Address,
        until_idle: bool,
    ) -> Result<Option<OutboxItem>, StoreError> {
        local::take_outbox_item(&self.engine, address, until_idle).await
    }
}

/// Looking.
impl EngineHandle {
    /// The settings as of the latest reload.
    pub fn config(&self) -> Arc<Config> {
        self.engine.config()
    }

    /// What `llamero health` says of the bot. An error unless it is well.
    pub async fn health(&self) -> Result<&'static str, &'static str> {
        let config = self.config();
        files::off_thread(move || instance_lock::health(&config)).await
    }

    /// The read-only queries about the engine and its record.
    pub fn insight(&self) -> Insight {
        Insight::new(self.engine.clone())
    }

    /// What has been done since the start, and what is waiting.
    pub async fn measurements(&self) -> Result<Measurements, StoreError> {
        metrics::take(&self.engine).await
    }

    /// The owners in the settings or, if those name none, the Discord application's.
    pub fn owners(&self) -> Vec<UserId> {
        access::owners(&self.engine)
    }

    /// None is a stranger. `roles` is awaited only if a role could make the difference.
    pub async fn rank<E: From<StoreError>>(
        &self,
        user: UserId,
        place: &Place,
        roles: impl Future<Output = Result<Vec<RoleId>, E>>,
    ) -> Result<Option<Rank>, E> {
        access::rank(&self.engine, user, place, roles).await
    }

    /// The turns that are running at an address. A turn is gone from here before its answer is
    /// posted, so progress never overwrites an answer.
    pub fn progress_at(&self, address: Address) -> Vec<Progress> {
        self.engine.progress_board.at(address)
    }

    /// Where turns are running. Those resumed before the login began before anyone subscribed.
    pub fn addresses_in_progress(&self) -> Vec<Address> {
        self.engine.progress_board.addresses()
    }

    /// Whether an address has an item in the outbox, or an open turn that is not background work.
    pub async fn is_busy(&self, address: Address) -> Result<bool, StoreError> {
        let is_busy = self.engine.store.read(move |db| {
            if db.next_outbox_item(address)?.is_some() {
                return Ok(true);
            }
            let open = db.open_turns(address)?;
            Ok(open
                .iter()
                .any(|turn| turn.request.mode != Mode::Background))
        });
        is_busy.await
    }

    /// Waits until the database turns out to be damaged, which no further work should add to.
    pub async fn until_damaged(&self) -> StoreError {
        self.engine.store.until_damaged().await
    }

    /// A front end's own records.
    pub fn bookkeeping(&self) -> Bookkeeping {
        let store = self.engine.store.clone();
        Bookkeeping { store }
    }

    /// The links and sessions that open the console.
    pub fn passes(&self) -> Passes {
        Passes::new(self.engine.store.clone())
    }
}
