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

use super::{AgentRegistry, Services, clock::Clock, toolset::ToolAvailability};
use crate::{
    config::{Agent, Model, PermissionMode},
    domain::{
        event::{EventKind, EventReporter, Wait},
        identity::Limits,
        ids::ConversationId,
        request::{Mode, Turn},
        run::Run,
    },
    model::TokenBudget,
    store::{NewRun, StoreError},
    tools::Context,
    util::time,
};

const LATE: Duration = Duration::from_mins(10);

pub struct AgentRun {
    pub(super) services: Arc<Services>,
    pub(super) registry: Arc<AgentRegistry>,
    pub(super) context: Arc<Context>,
    pub run: Run,
    pub(super) model: Model,
    /// What `/model` put in the orchestrator's place.
    pub(super) chosen_model: Option<String>,
    /// The agents from the root down to this one.
    pub(super) chain: Vec<String>,
    limits: Limits,
    /// The request grew old while it waited. The whole turn shares this.
    late: Arc<AtomicBool>,
    pub(super) clock: Arc<Clock>,
    /// Its text is the turn's answer, so people may watch it come.
    pub(super) streams: bool,
    /// The turn is over, and nobody is waiting.
    pub(super) idle: bool,
    /// The window of the model that answered last, which may be a fallback.
    pub(super) window: Mutex<TokenBudget>,
}

impl AgentRun {
    /// The frame of a turn's own run, which is begun now unless the turn is being resumed.
    pub async fn of_turn(
        services: &Arc<Services>,
        registry: &Arc<AgentRegistry>,
        turn: &Turn,
        agent: &Arc<Agent>,
    ) -> Result<Self, StoreError> {
        let (config, id, conversation, wanted) = (
            registry.config.clone(),
            turn.id,
            turn.conversation,
            agent.clone(),
        );
        let open = services.store.write(move |db| {
            let chosen = db.chosen_model(conversation)?;
            let new = NewRun {
                turn: id,
                caller: None,
                agent: &wanted.name,
                model: &config.model_of(&wanted, chosen.as_deref()).name,
            };
            Ok((
                db.runs_of(id)?
                    .into_iter()
                    .next()
                    .map_or_else(|| db.begin_run(&new), Ok)?,
                chosen,
            ))
        });
        let (run, chosen_model) = open.await?;
        let context = services.tool_context(&registry.config, turn, agent, run.id);
        let model = registry.config.model_of(agent, chosen_model.as_deref());
        Ok(Self {
            services: services.clone(),
            registry: registry.clone(),
            context: Arc::new(context),
            chain: [&turn.request.chain[..], std::slice::from_ref(&agent.name)].concat(),
            limits: narrowed(turn.request.limits, agent),
            late: Arc::default(),
            clock: Clock::new(None, &run),
            streams: turn.request.mode != Mode::Background,
            idle: false,
            window: Mutex::new(TokenBudget {
                estimator: services.hosts.of(&model).estimator(&model),
                tokens: model.window,
            }),
            run,
            model,
            chosen_model,
        })
    }

    /// The frame of a subagent that this run has called.
    pub(super) fn child(
        &self,
        agent: &Arc<Agent>,
        run: Run,
        limits: Limits,
        streams: bool,
    ) -> Self {
        let events = EventReporter {
            run: run.id,
            parent: Some(self.run.id),
            ..self.context.events.clone()
        };
        let model = self
            .registry
            .config
            .model_of(agent, self.chosen_model.as_deref());
        Self {
            services: self.services.clone(),
            registry: self.registry.clone(),
            context: Arc::new(Context {
                agent: agent.clone(),
                events,
                ..Context::clone(&self.context)
            }),
            chosen_model: self.chosen_model.clone(),
            chain: [&self.chain[..], std::slice::from_ref(&agent.name)].concat(),
            limits: narrowed(limits, agent),
            late: self.late.clone(),
            clock: Clock::new(Some(self.clock.clone()), &run),
            streams,
            idle: false,
            window: Mutex::new(TokenBudget {
                estimator: self.services.hosts.of(&model).estimator(&model),
                tokens: model.window,
            }),
            run,
            model,
        }
    }

    pub(super) fn agent(&self) -> &Agent {
        &self.context.agent
    }

    pub(super) fn limits(&self) -> Limits {
        Limits {
            late: self.limits.late || self.late.load(Ordering::Relaxed),
            ..self.limits
        }
    }

    /// Called where the request has been waiting. Time spent working on it does not make it late.
    pub(super) fn check_lateness(&self) {
        self.late.fetch_or(
            time::between(self.context.turn.request.at, Timestamp::now()) > LATE,
            Ordering::Relaxed,
        );
    }

    /// Whether this is the turn's own run, and not one that it called.
    pub(super) fn is_top(&self) -> bool {
        self.context.events.parent.is_none()
    }

    /// The conversation whose history this run reads and extends. Every other run starts with nothing.
    pub(super) fn conversation(&self) -> Option<ConversationId> {
        let turn = &self.context.turn;
        (self.is_top() && turn.request.mode == Mode::Talk).then_some(turn.conversation)
    }

    pub(super) fn availability(&self) -> ToolAvailability {
        ToolAvailability {
            in_discord: self.context.turn.request.place.channel().is_some(),
            scheduled: self.limits.scheduled,
        }
    }

    pub(super) fn window(&self) -> TokenBudget {
        *self.window.lock()
    }

    pub(super) fn emit_wait(&self, wait: Wait) {
        if !self.idle {
            self.context.events.emit_wait(wait);
        }
    }

    pub(super) fn emit(&self, kind: EventKind) {
        if !self.idle {
            self.context.events.emit(kind);
        }
    }
}

fn narrowed(limits: Limits, agent: &Agent) -> Limits {
    Limits {
        dont_ask: limits.dont_ask || agent.mode == PermissionMode::DontAsk,
        ..limits
    }
}
