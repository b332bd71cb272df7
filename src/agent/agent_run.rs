//! One run of one agent: everything that stays the same from its first step to its last.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{
    journal::Journal,
    task::Task,
    team::{
        registry::AgentRegistry,
        services::Services,
        toolset::{ToolAvailability, Toolset},
    },
    time_limit::Clock,
};
use crate::{
    config::{Agent, Config, Model, ORCHESTRATOR, PermissionMode},
    domain::{
        event::{EventKind, EventReporter, Wait},
        identity::Limits,
        ids::ConversationId,
        request::{Mode, Request, Turn},
        run::Run,
    },
    model::TokenBudget,
    store::{NewRun, Store, StoreError},
    tools::{Context, schedule},
    util::time,
};

/// A request that has waited this long may no longer be wanted.
const LATE: Duration = Duration::from_mins(10);

/// An agent at work on one task, for one turn.
#[derive(Clone)]
pub struct AgentRun {
    /// Its record, as that was when the run was taken up.
    pub run: Run,
    pub(super) services: Arc<Services>,
    pub(super) registry: Arc<AgentRegistry>,
    /// What its tools are given.
    pub(super) context: Arc<Context>,
    pub(super) model: Model,
    /// The agents from the root down to this one.
    pub(super) chain: Vec<String>,
    pub(super) clock: Arc<Clock>,
    /// Its answer is the turn's.
    pub(super) is_direct: bool,
    /// People may watch its answer come.
    pub(super) streams: bool,
    /// The turn is over, and nobody is waiting.
    pub(super) idle: bool,
    /// What `/model` put in the orchestrator's place.
    chosen_model: Option<String>,
    limits: Limits,
    /// The request grew old while it waited. The whole turn shares this.
    late: Arc<AtomicBool>,
    /// The window of the model that answered last, which may be a fallback.
    window: Arc<Mutex<TokenBudget>>,
}

impl AgentRun {
    /// A turn's own run, which is begun now unless the turn is being resumed.
    pub async fn of_turn(
        services: &Arc<Services>,
        registry: &Arc<AgentRegistry>,
        turn: &Turn,
        agent: &Arc<Agent>,
    ) -> Result<Self, StoreError> {
        let conversation = turn.conversation;
        let store = &services.store;
        let chosen_model = store.read(move |db| db.chosen_model(conversation)).await?;
        let model = registry.config.model_of(agent, chosen_model.as_deref());
        let run = open_run(store, turn, agent, &model).await?;

        let context = services.tool_context(&registry.config, turn, agent, run.id);
        Ok(Self {
            services: services.clone(),
            registry: registry.clone(),
            context: Arc::new(context),
            chain: extended(&turn.request.chain, agent),
            clock: Clock::new(None, &run),
            is_direct: true,
            streams: turn.request.mode != Mode::Background,
            idle: false,
            chosen_model,
            limits: narrowed(turn.request.limits, agent),
            late: Arc::default(),
            window: first_window(services, &model),
            run,
            model,
        })
    }

    /// The run of a subagent that this run has called.
    pub(super) fn child(
        &self,
        agent: &Arc<Agent>,
        run: Run,
        task: &Task,
        limits: Limits,
        is_direct: bool,
    ) -> Self {
        let events = EventReporter {
            run: run.id,
            parent: Some(self.run.id),
            ..self.context.events.clone()
        };
        let context = Context {
            agent: agent.clone(),
            handed_over: Some(task.words.clone()),
            events,
            ..Context::clone(&self.context)
        };
        let model = self.model_of(agent);
        Self {
            services: self.services.clone(),
            registry: self.registry.clone(),
            context: Arc::new(context),
            chain: extended(&self.chain, agent),
            clock: Clock::new(Some(self.clock.clone()), &run),
            is_direct,
            streams: is_direct && self.streams,
            idle: false,
            chosen_model: self.chosen_model.clone(),
            limits: narrowed(limits, agent),
            late: self.late.clone(),
            window: first_window(&self.services, &model),
            run,
            model,
        }
    }

    /// The same run, for the request as it is once a message has joined it.
    pub(super) fn serving(&self, request: Request) -> Self {
        let mut context = Context::clone(&self.context);
        context.turn.request = request;
        Self {
            context: Arc::new(context),
            ..self.clone()
        }
    }

    pub(super) fn into_idle(self) -> Self {
        Self { idle: true, ..self }
    }

    pub(super) fn agent(&self) -> &Agent {
        &self.context.agent
    }

    pub(super) fn config(&self) -> &Config {
        &self.registry.config
    }

    pub(super) fn store(&self) -> &Store {
        &self.services.store
    }

    /// The request that the whole turn serves.
    pub(super) fn request(&self) -> &Request {
        &self.context.turn.request
    }

    /// The model that an agent has in this conversation.
    pub(super) fn model_of(&self, agent: &Agent) -> Model {
        self.config().model_of(agent, self.chosen_model.as_deref())
    }

    /// Starts the agent's servers if need be, and waits for them.
    pub(super) async fn toolset(&self) -> Toolset {
        let request = self.request();
        let is_one_exchange = request.place.address.is_one_exchange();
        // A key has nowhere to be reminded, unless it is in the owners' DMs.
        let has_dms = request.person.is_owner() && self.config().gateway.uses_discord;
        let has_use = !self.limits.scheduled || schedule::is_wanted_by_job(request);
        let availability = ToolAvailability {
            in_channel: request.place.channel().is_some(),
            can_schedule: has_use && (!is_one_exchange || has_dms),
            can_send_files: !is_one_exchange,
        };
        Toolset::gather(&self.registry, &self.context.agent, availability).await
    }

    pub(super) async fn journal(&self) -> Result<Journal, StoreError> {
        Journal::load(self.store(), self.run.id, self.conversation()).await
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            late: self.limits.late || self.late.load(Ordering::Relaxed),
            ..self.limits
        }
    }

    /// Called where the request has been waiting. Time spent working on it does not make it late.
    pub(super) fn check_lateness(&self) {
        if time::between(self.request().at, Timestamp::now()) > LATE {
            self.late.store(true, Ordering::Relaxed);
        }
    }

    /// Whether this is the turn's own run, and not one that it called.
    pub(super) fn is_top(&self) -> bool {
        self.context.events.parent.is_none()
    }

    /// Whether it writes the answer to a job or an alert, which need not have one.
    pub(super) fn may_stay_quiet(&self) -> bool {
        self.is_direct && self.limits.scheduled
    }

    /// Whether its task comes from another agent, and not from a person or a schedule.
    pub(super) fn is_delegated(&self) -> bool {
        self.chain.len() > 1
    }

    /// Whether its messages may be mere talk, so that guided mode finds each a handler.
    pub(super) fn routes(&self) -> bool {
        self.agent().name == ORCHESTRATOR || self.conversation().is_some()
    }

    /// The conversation whose history this run reads and extends. Every other run starts with
    /// nothing.
    pub(super) fn conversation(&self) -> Option<ConversationId> {
        if self.is_top() && self.request().mode == Mode::Talk {
            Some(self.context.turn.conversation)
        } else {
            None
        }
    }

    pub(super) fn window(&self) -> TokenBudget {
        *self.window.lock()
    }

    pub(super) fn set_window(&self, window: TokenBudget) {
        *self.window.lock() = window;
    }

    /// The text within a quarter of the window. If that shortens it, the whole is saved.
    pub(super) async fn fit(&self, file_name: &str, text: String) -> String {
        let files = &self.context.conversation_files;
        files.fit(file_name, text, self.window().part(4)).await
    }

    /// The text without any secret in it.
    pub(super) fn mask(&self, text: &str) -> String {
        self.context.mask(text)
    }

    pub(super) fn emit_wait(&self, wait: Wait) {
        if !self.idle {
            self.context.events.emit_wait(wait);
        }
    }

    pub(super) fn emit(&self, kind: EventKind) {
        let counters = &self.services.counters;
        counters.count_slip(&self.agent().name, &kind);
        if !self.idle {
            self.context.events.emit(kind);
        }
    }
}

async fn open_run(
    store: &Store,
    turn: &Turn,
    agent: &Agent,
    model: &Model,
) -> Result<Run, StoreError> {
    let new_run = NewRun {
        turn: turn.id,
        caller: None,
        agent: agent.name.clone(),
        model: model.name.clone(),
    };
    let open = store.write(move |db| match db.own_run(new_run.turn)? {
        Some(resumed) => Ok(resumed),
        None => db.begin_run(&new_run),
    });
    open.await
}

fn first_window(services: &Services, model: &Model) -> Arc<Mutex<TokenBudget>> {
    Arc::new(Mutex::new(TokenBudget {
        estimator: services.hosts.of(model).estimator(model),
        tokens: model.window,
    }))
}

fn extended(chain: &[String], agent: &Agent) -> Vec<String> {
    let mut chain = chain.to_vec();
    chain.push(agent.name.clone());
    chain
}

fn narrowed(limits: Limits, agent: &Agent) -> Limits {
    Limits {
        dont_ask: limits.dont_ask || agent.mode == PermissionMode::DontAsk,
        ..limits
    }
}
