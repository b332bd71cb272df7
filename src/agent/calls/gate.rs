//! The one way that a call gets to run: offered, well-formed, permitted, approved; then run,
//! masked and capped. Prefetching makes no call of a model's, but asks the same `permission`, and
//! a request that goes straight to a subagent passes `entry`.

use std::sync::Arc;

use futures_util::future::try_join_all;
use itertools::Itertools;
use serde_json::Value;
use tracing::{Instrument, info_span};

use super::{approval, delegate::Delegate, permission, repeats};
use crate::{
    agent::{agent_run::AgentRun, context::vision, journal::Journal, team::toolset::Toolset},
    config::PermissionMode,
    domain::{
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

const INTERRUPTED: &str = "The call was interrupted by a restart, and may or may not have taken \
    effect. Check before repeating it.";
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
        if gate.must_keep_order(call) {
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

impl<'a> Gate<'a> {
    /// One part of a message that was handed over may need the answer to the one before it.
    fn must_keep_order(&self, request: &ToolCall) -> bool {
        let understood = self.understand(request);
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
        let understood = self.understand(request);
        let effect = understood.as_ref().ok().map(|call| call.intent.effect);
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
            wording: None,
        };
        self.journal.append(Step::Finished(result)).await?;
        let id = request.id.clone();
        agent_run.emit(EventKind::CallFinished { id, outcome, text });
        Ok(())
    }

    fn understand(&self, request: &ToolCall) -> Result<Understood<'a>, ToolError> {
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
        let intent = tool.intent(&call)?;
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
        // A subagent has a journal of its own to carry on from. Any other tool may have done its
        // work.
        let is_delegation =
            matches!(&understood, Ok(call) if call.intent.effect == Effect::Delegate);
        if steps.contains(&started) && !is_delegation {
            return Err(INTERRUPTED.into());
        }
        if let Some(why) = repeats::futile(&steps, request) {
            return Ok(Output::new(CallOutcome::Repeated, why));
        }

        let Understood { tool, call, intent } = understood?;
        self.permit(&request.name, &call, &intent).await?;
        if intent.effect.changes_something() {
            self.journal.append_durably(started).await?;
        } else {
            self.journal.append(started).await?;
        }
        if is_delegation {
            return tool.run(&call).await;
        }
        let agent_run = self.agent_run;
        let _working = agent_run.clock.working();
        agent_run.emit(EventKind::ToolStarted(request.name.clone()));
        let result = tool.run(&call).await;
        agent_run.emit(EventKind::ToolEnded(request.name.clone()));
        result
    }

    async fn permit(&self, tool: &str, call: &Call, intent: &Intent) -> Result<(), ToolError> {
        let decision = permission::decide(self.agent_run, tool, intent, self.is_planning());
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
        let target = intent.target.location();
        approval::require(self.agent_run, as_it_would_run, target, offer_always).await?;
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
