//! Runs one of the owner's cases on the real agents, and says how it went.

mod judge;

use std::{sync::Arc, time::Instant};

use parking_lot::Mutex;
use serde::Serialize;

use super::{Answer, EngineHandle};
use crate::{
    config::{Case, Config, Model, ToolCalling},
    domain::{
        approval::Verdict,
        event::{Event, EventKind},
        identity::{Limits, Place},
        request::Request,
        run::Usage,
        step,
    },
    store::StoreError,
    util::{files, listeners::Subscription, time},
};

/// How one case went.
#[derive(Clone, Debug, Serialize)]
pub struct Trial {
    pub prompt: String,
    pub passed: bool,
    /// Whether the first decision was right, if the case names an agent.
    pub routed: Option<bool>,
    /// What was not as expected.
    pub faults: Vec<String>,
    pub answer: String,
    pub calls: usize,
    #[serde(flatten)]
    pub slips: Slips,
    pub elapsed_ms: u64,
    #[serde(flatten)]
    pub usage: Usage,
}

/// How often the models went wrong in ways that llamero caught.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Slips {
    pub invalid_calls: usize,
    pub repairs: usize,
    pub false_claims: usize,
}

/// What the cases are tried with. Whatever is None stays as the settings have it.
#[derive(Clone)]
pub struct Setup {
    /// For the orchestrator, and the subagents that inherit its model.
    pub model: Option<String>,
    /// For every agent.
    pub tool_calling: Option<ToolCalling>,
    /// Stop each case at its first decision.
    pub route_only: bool,
}

/// An engine with a data folder of its own, so that nothing reaches the stored history.
pub struct Evaluator {
    pub engine: EngineHandle,
    setup: Setup,
    slips: Arc<Mutex<Slips>>,
    _counting: Subscription,
    _data: tempfile::TempDir,
}

impl Evaluator {
    pub async fn new(
        mut config: Config,
        setup: Setup,
        data: tempfile::TempDir,
    ) -> Result<Self, StoreError> {
        config.data_dir = files::real_path(data.path());
        if let Some(tool_calling) = setup.tool_calling {
            set_for_every_agent(&mut config, tool_calling);
        }
        let engine = EngineHandle::start(config).await?;
        let slips = Arc::<Mutex<Slips>>::default();
        let counted = slips.clone();
        Ok(Self {
            _counting: engine.subscribe(move |event| counted.lock().count(event)),
            engine,
            setup,
            slips,
            _data: data,
        })
    }

    pub async fn run(&self, case: &Case) -> Result<Trial, String> {
        let store = &self.engine.bookkeeping().store;
        let place = Place::terminal();
        let model = self.setup.model.clone();
        store
            .write(move |db| db.choose_model(&place, model.as_deref()))
            .await?;
        for earlier in &case.after.0 {
            self.ask(place, earlier, false).await?;
        }

        *self.slips.lock() = Slips::default();
        let began = Instant::now();
        let answer = self.ask(place, &case.prompt, self.setup.route_only).await?;
        let elapsed = began.elapsed();
        let root = answer.run;
        let record = store.read(move |db| Ok((db.tree(root)?, db.steps_from_run_down(root)?)));
        let (runs, steps) = record.await?;

        let faults = judge::faults(case, &answer, &steps, self.setup.route_only);
        Ok(Trial {
            prompt: case.prompt.clone(),
            passed: faults.is_empty(),
            routed: judge::is_routed_rightly(case, &steps),
            faults,
            answer: answer.text,
            calls: step::calls(&steps).count(),
            slips: *self.slips.lock(),
            elapsed_ms: time::millis(elapsed),
            usage: runs.iter().map(|run| run.usage).sum(),
        })
    }

    async fn ask(&self, place: Place, prompt: &str, route_only: bool) -> Result<Answer, String> {
        let limits = Limits {
            read_only: true,
            dont_ask: true,
            route_only,
            ..Limits::default()
        };
        let request = Request {
            place,
            limits,
            ..self.engine.local_request(None, prompt)?
        };
        self.engine.converse(request, Verdict::Deny, |_| ()).await
    }
}

impl Slips {
    fn count(&mut self, event: &Event) {
        match event.kind {
            EventKind::InvalidCall => self.invalid_calls += 1,
            EventKind::Repaired => self.repairs += 1,
            EventKind::FalseClaim => self.false_claims += 1,
            _ => {}
        }
    }
}

fn set_for_every_agent(config: &mut Config, tool_calling: ToolCalling) {
    let set = |model: &mut Model| {
        model.tool_calling = tool_calling;
        for fallback in &mut model.fallback {
            fallback.tool_calling = tool_calling;
        }
    };
    set(&mut config.models.main);
    for model in config.models.aliases.values_mut() {
        set(model);
    }
    for agent in config.subagents.iter_mut().chain([&mut config.main]) {
        let agent = Arc::make_mut(agent);
        set(&mut agent.model);
        if let Some(tuning) = &mut agent.follows {
            tuning.tool_calling = None;
        }
    }
}
