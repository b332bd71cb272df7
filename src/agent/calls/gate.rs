//! The one way that a call gets to run: offered, well-formed, no guess, permitted, approved; then run,
//! masked and capped. Prefetching makes no call of a model's, but asks the same `permission`, and
//! a request that goes straight to a subagent passes `direct_request`.

use std::sync::Arc;

use futures_util::{FutureExt, future::try_join_all};
use itertools::Itertools;
use serde_json::Value;
use tracing::{Instrument, info_span};

use super::{
    approval,
    delegate::Delegate,
    permission::{self, Doubts},
    repeats,
    summary::Summary,
    unseen_ids, wording,
};
use crate::{
    agent::{
        agent_run::AgentRun,
        context::{
            known::{Freshness, Known},
            vision,
        },
        journal::Journal,
        team::toolset::Toolset,
    },
    config::PermissionMode,
    domain::{
        approval::Question,
        effect::Effect,
        event::EventKind,
        identity::Limits,
        message::{ToolCall, ToolSpec},
        step::{self, CallOutcome, CallResult, Reply, Step},
        tool_names,
    },
    model::TokenBudget,
    store::StoreError,
    tools::{Call, Intent, Output, Tool, ToolError, ToolResult, policy::Decision},
    util::{coerce, nesting, text},
};

pub const INTERRUPTED: &str = "The call was interrupted by a restart, and may or may not have taken \
    effect. Check before repeating it.";
const AFTER_A_QUESTION: &str = "Not run: the question before it has no answer.";
const MAX_NAMED_MISMATCHES: usize = 8;
/// Well within what the journal gives back whole.
const MAX_ARGUMENT_DEPTH: usize = 64;

/// Gives each call of the reply that has no result yet its result. Calls that change nothing run
/// together, and the others in order.
pub async fn run_open_calls(
    agent_run: &AgentRun,
    toolset: &Toolset,
    journal: &Journal,
    reply: &Reply,
) -> Result<(), StoreError> {
    // A quarter of the window for each result, and half for all together.
    let shares = (2 * reply.calls.len()).max(4);
    let gate = Gate {
        agent_run,
        toolset,
        journal,
        reply,
        budget: agent_run.window().part(shares),
    };
    let steps = journal.own_steps();
    let mut together = Vec::new();
    for call in &reply.calls {
        if step::result_of(&steps, call).is_some() {
            continue;
        }
        if gate.must_keep_order(call).await {
            try_join_all(together.drain(..)).await?;
            gate.finish(call).await?;
        } else {
            together.push(gate.finish(call));
        }
    }
    try_join_all(together).await?;
    Ok(())
}

struct Gate<'a> {
    agent_run: &'a AgentRun,
    toolset: &'a Toolset,
    journal: &'a Journal,
    reply: &'a Reply,
    /// For each result.
    budget: TokenBudget,
}

/// A call of a tool that the agent has, with arguments that fit.
struct Understood<'a> {
    tool: Arc<dyn Tool + 'a>,
    call: Call,
    intent: Intent,
}

impl Understood<'_> {
    /// What is recorded of it. A listing that its server has not marked is still no deed.
    fn apparent_effect(&self) -> Effect {
        match self.intent.effect {
            Effect::Remote { .. } => Effect::Remote {
                read_only: self.tool.seems_to_read(),
            },
            other => other,
        }
    }
}

impl<'a> Gate<'a> {
    /// One part of a message that was handed over may need the answer to the one before it.
    async fn must_keep_order(&self, request: &ToolCall) -> bool {
        let understood = self.understand(request).await;
        self.reply.hands_over || understood.is_ok_and(|call| call.intent.effect.must_keep_order())
    }

    /// Stores the call's result, whatever comes of it.
    async fn finish(&self, request: &ToolCall) -> Result<(), StoreError> {
        let agent_run = self.agent_run;
        agent_run.emit(EventKind::CallRequested {
            id: request.id.clone(),
            tool: request.name.clone(),
            arguments: request.arguments.clone(),
        });
        let understood = self.understand(request).await;
        let effect = understood.as_ref().ok().map(Understood::apparent_effect);
        // Before the call, since a removal takes its thing's label along.
        let known = Known::of(agent_run, agent_run.agent(), Freshness::AsItIs).await?;
        let wording = wording::of(request, self.toolset, &known, &agent_run.config().zone);
        let span = info_span!("call", id = %request.id, tool = %text::label(&request.name));
        let output = match self.pass(request, understood).instrument(span).await {
            Ok(output) => output,
            Err(ToolError::Fatal(error)) => return Err(error),
            Err(ToolError::Denied(why)) => Output::new(CallOutcome::Denied, why),
            Err(ToolError::Invalid(why)) => {
                agent_run.emit(EventKind::InvalidCall);
                Output::new(CallOutcome::Failed, format!("Error: {why}"))
            }
            Err(ToolError::Tell(why)) => Output::new(CallOutcome::Failed, format!("Error: {why}")),
        };

        let output = vision::as_seen(agent_run, self.toolset, output).await;
        let files = &agent_run.context.conversation_files;
        let text = files
            .fit("result.txt", agent_run.mask(&output.text), self.budget)
            .await;
        let outcome = output.outcome;
        let result = CallResult {
            call: request.id.clone(),
            text: text.clone(),
            outcome,
            effect,
            confirmation: output.confirmation,
            sources: output.sources,
            images: output.images,
            sent: output.sent,
            wording,
        };
        self.journal.append(Step::Finished(result)).await?;
        let id = request.id.clone();
        agent_run.emit(EventKind::CallFinished { id, outcome, text });
        Ok(())
    }

    async fn understand(&self, request: &ToolCall) -> Result<Understood<'a>, ToolError> {
        let tool = self.tool(&request.name)?;
        let limits = self.agent_run.limits();
        let call = Call {
            id: request.id.clone(),
            arguments: well_formed(request.arguments.clone(), &tool.spec())?,
            context: self.agent_run.context.clone(),
            budget: self.budget,
            limits: Limits {
                read_only: limits.read_only || self.is_planning(),
                ..limits
            },
        };
        let intent = match self.toolset.tool(&request.name) {
            Some(offered) => crate::tools::intent_of(&offered.tool, &call).await?,
            None => tool.intent(&call)?,
        };
        Ok(Understood { tool, call, intent })
    }

    fn tool(&self, name: &str) -> Result<Arc<dyn Tool + 'a>, ToolError> {
        if let Some(offered) = self.toolset.tool(name) {
            return Ok(offered.tool.clone());
        }
        if !self.toolset.knows(name) {
            let name = text::clip(name, 80);
            let valid_tools = self.toolset.valid_tools();
            return Err(ToolError::Invalid(format!(
                "There is no tool {name}. {valid_tools}"
            )));
        }
        Ok(Arc::new(Delegate {
            parent: self.agent_run,
            agents: self.toolset.delegates(),
            journal: self.journal,
            reply: self.reply,
            tool: name.to_owned(),
        }))
    }

    /// Whether the agent is in plan mode, and no owner has approved a plan of its yet.
    fn is_planning(&self) -> bool {
        if self.agent_run.agent().mode != PermissionMode::Plan {
            return false;
        }
        let steps = self.journal.own_steps();
        let mut plans = step::calls(&steps).filter(|call| call.name == tool_names::TODO_WRITE);
        !plans.any(|plan| {
            steps.contains(&Step::Approved {
                call: plan.id.clone(),
            })
        })
    }

    async fn pass(
        &self,
        request: &ToolCall,
        understood: Result<Understood<'_>, ToolError>,
    ) -> ToolResult {
        let steps = self.journal.own_steps();
        let started = Step::Started {
            call: request.id.clone(),
        };
        let is_resumable = matches!(&understood, Ok(call) if call.intent.effect.is_resumable());
        let can_start_over = matches!(&understood, Ok(call) if call.tool.outlasts_a_restart());
        // Any other tool may have done its work.
        if steps.contains(&started) && !is_resumable && !can_start_over {
            return Err(INTERRUPTED.into());
        }
        let mut results = steps.iter().filter_map(Step::as_result);
        if results.any(|result| result.outcome == CallOutcome::Unanswered) {
            return Ok(Output::new(CallOutcome::Repeated, AFTER_A_QUESTION));
        }
        if let Some(why) = repeats::futile(&steps, request) {
            return Ok(Output::new(CallOutcome::Repeated, why));
        }

        let understood = understood?;
        let is_guess = self.is_guess(&understood).await?;
        let Understood { tool, call, intent } = understood;
        self.permit(&request.name, &call, &intent, is_guess).await?;
        if intent.effect.changes_something() {
            self.journal.append_durably(started).await?;
        } else {
            self.journal.append(started).await?;
        }
        if is_resumable {
            return tool.run(&call).await;
        }
        let agent_run = self.agent_run;
        agent_run.emit(EventKind::ToolStarted(request.name.clone()));
        let result = self.run(tool.as_ref(), &request.name, &call).await;
        agent_run.emit(EventKind::ToolEnded(request.name.clone()));
        result
    }

    async fn run(&self, tool: &(dyn Tool + '_), name: &str, call: &Call) -> ToolResult {
        let agent_run = self.agent_run;
        let working = agent_run.clock.working();
        let mut output = tool.run(call).await?;
        drop(working);
        if let Some(focus) = &output.summary_focus {
            let summary = Summary {
                agent_run,
                tool: name,
                focus,
            };
            output.text = summary
                .within(agent_run.mask(&output.text), self.budget)
                .boxed()
                .await?;
        }
        Ok(output)
    }

    /// Whether the model insists on an id that nobody has seen. The first time, it is only told.
    async fn is_guess(&self, understood: &Understood<'_>) -> Result<bool, ToolError> {
        if understood.apparent_effect() != (Effect::Remote { read_only: false }) {
            return Ok(false);
        }
        let spec = understood.tool.spec();
        match unseen_ids::check(self.agent_run, self.toolset, &spec, &understood.call).await? {
            unseen_ids::Verdict::Seen => Ok(false),
            unseen_ids::Verdict::Unseen(why) => Err(why.into()),
            unseen_ids::Verdict::Insisted => Ok(true),
        }
    }

    async fn permit(
        &self,
        tool: &str,
        call: &Call,
        intent: &Intent,
        is_guess: bool,
    ) -> Result<(), ToolError> {
        let doubts = Doubts {
            planning: self.is_planning(),
            is_guess,
        };
        let decision = permission::decide(self.agent_run, tool, intent, doubts);
        let offer_always = match decision.await? {
            Decision::Run => return Ok(()),
            Decision::Deny(why) => return Err(ToolError::Denied(why)),
            Decision::Ask { always } => always,
        };
        let as_it_would_run = ToolCall {
            id: call.id.clone(),
            name: tool.to_owned(),
            arguments: call.arguments.clone(),
        };
        let known = Known::in_full(self.agent_run);
        let zone = &self.agent_run.config().zone;
        let mut wording = wording::of(&as_it_would_run, self.toolset, &known, zone);
        if let Some(wording) = wording.as_mut().filter(|_| is_guess) {
            wording.push_str(", with an id that it may have made up");
        }
        let question = Question {
            target: intent
                .target
                .location()
                .map(|target| self.agent_run.mask(target)),
            wording,
            ..approval::question(self.agent_run, as_it_would_run, offer_always)
        };
        approval::require(self.agent_run, question).await?;
        let call = call.id.clone();
        Ok(self.journal.append(Step::Approved { call }).await?)
    }
}

/// The arguments coerced to the schema, or what is still wrong, by field.
fn well_formed(mut arguments: Value, spec: &ToolSpec) -> Result<Value, ToolError> {
    if nesting::depth(&arguments) > MAX_ARGUMENT_DEPTH {
        return Err(ToolError::Invalid(format!(
            "The arguments are nested over {MAX_ARGUMENT_DEPTH} levels deep. Make them flatter."
        )));
    }
    coerce::drop_empty_optionals(&mut arguments, &spec.parameters);
    let (arguments, mismatches) = coerce::conform(arguments, &spec.parameters);
    if let (Some(arguments), []) = (arguments, &mismatches[..]) {
        return Ok(arguments);
    }
    let wrong = mismatches
        .iter()
        .take(MAX_NAMED_MISMATCHES)
        .map(|mismatch| format!("`{}` {}", mismatch.path.join("."), mismatch.message))
        .join(" ");
    let tool = &spec.name;
    Err(ToolError::Invalid(format!(
        "{wrong} Correct that and call {tool} again."
    )))
}
