//! The one way that a call gets to run: offered, well-formed, permitted, approved; then run, masked and capped.

use std::time::Duration;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use serde_json::Value;

use super::{AgentRun, delegate::Delegate, journal::Journal, moves, toolset::Toolset};
use crate::{
    config::PermissionMode,
    domain::{
        approval::{Question, Verdict},
        effect::Effect,
        event::{EventKind, Wait},
        identity::Limits,
        message::{ToolCall, ToolSpec},
        outbox::OutboxItem,
        step::{CallOutcome, Step},
        tool_names,
    },
    model::TokenBudget,
    store::StoreError,
    tools::{
        Call, Intent, Output, Tool, ToolError, ToolResult,
        policy::{self, Decision, Facts},
    },
    util::{coerce, text, time},
};

const APPROVAL_TIME: Duration = Duration::from_mins(5);
/// Each of these may depend on what came before it in the same reply, and the other way round.
const IN_ORDER: [&str; 7] = [
    tool_names::WRITE,
    tool_names::EDIT,
    tool_names::BASH,
    tool_names::TODO_WRITE,
    tool_names::REMEMBER,
    tool_names::SCHEDULE,
    tool_names::SEND_FILE,
];

pub async fn run_all(
    agent_run: &AgentRun,
    toolset: &Toolset,
    journal: &Journal,
    calls: &[ToolCall],
    in_reply: usize,
) -> Result<(), StoreError> {
    // A quarter of the window each, and half for all together.
    let gate = Gate {
        agent_run,
        toolset,
        journal,
        budget: agent_run.window().part((2 * in_reply).max(4)),
        alone: in_reply == 1,
    };
    let in_order = |call: &ToolCall| IN_ORDER.contains(&call.name.as_str());
    for together in calls.chunk_by(|a, b| !in_order(a) && !in_order(b)) {
        try_join_all(together.iter().map(|call| gate.finish(call))).await?;
    }
    Ok(())
}

struct Gate<'a> {
    agent_run: &'a AgentRun,
    toolset: &'a Toolset,
    journal: &'a Journal,
    budget: TokenBudget,
    alone: bool,
}

impl Gate<'_> {
    async fn finish(&self, request: &ToolCall) -> Result<(), StoreError> {
        let Output { text, end } = match self.pass(request).await {
            Ok(output) => output,
            Err(ToolError::Tell(text)) => Output {
                text: format!("Error: {text}"),
                end: CallOutcome::Failed,
            },
            Err(ToolError::Fatal(error)) => return Err(error),
        };
        let text = self
            .agent_run
            .context
            .conversation_files
            .fit(
                "result.txt",
                self.agent_run.registry.config.secrets.mask(&text),
                self.budget,
            )
            .await;
        self.journal
            .append(Step::Finished {
                call: request.id.clone(),
                text,
                end,
            })
            .await
    }

    async fn pass(&self, request: &ToolCall) -> ToolResult {
        let (agent_run, steps) = (self.agent_run, self.journal.own_steps());
        let started = Step::Started {
            call: request.id.clone(),
        };
        let delegate = Delegate::for_call(
            agent_run,
            &self.toolset.delegates,
            &request.name,
            self.alone,
        );
        // A subagent has a journal of its own to carry on from. Any other tool may have done its work.
        if steps.contains(&started) && delegate.is_none() {
            return Err("The call was interrupted by a restart, and may or may not have taken effect. Check before \
                repeating it."
                .into());
        } else if let Some(why) = moves::futile(&steps, request) {
            return Ok(Output {
                text: why.to_owned(),
                end: CallOutcome::Repeated,
            });
        }
        let tool: &dyn Tool = match (&delegate, self.toolset.tool(&request.name)) {
            (Some(delegate), _) => delegate,
            (None, Some((_, tool))) => &**tool,
            (None, None) => {
                return Err(self.invalid(format!(
                    "There is no tool {}. {}",
                    text::clip(&request.name, 80),
                    self.toolset.valid_tools()
                )));
            }
        };
        let planning =
            agent_run.agent().mode == PermissionMode::Plan && !moves::has_approved_plan(&steps);
        let limits = Limits {
            read_only: agent_run.limits().read_only || planning,
            ..agent_run.limits()
        };
        let arguments = well_formed(request.arguments.clone(), &tool.spec())
            .map_err(|why| self.invalid(why))?;
        let call = Call {
            id: request.id.clone(),
            arguments,
            context: agent_run.context.clone(),
            budget: self.budget,
            limits,
        };
        let intent = tool.intent(&call)?;
        self.permit(
            ToolCall {
                arguments: call.arguments.clone(),
                ..request.clone()
            },
            &intent,
            planning,
        )
        .await?;

        if intent.effect.changes_something() {
            self.journal.append_durably(started).await?;
        } else {
            self.journal.append(started).await?;
        }
        if intent.effect == Effect::Delegate {
            return tool.run(&call).await;
        }
        let _working = agent_run.clock.working();
        agent_run.emit(EventKind::ToolStarted(request.name.clone()));
        let result = tool.run(&call).await;
        agent_run.emit(EventKind::ToolEnded(request.name.clone()));
        result
    }

    fn invalid(&self, why: String) -> ToolError {
        self.agent_run.emit(EventKind::InvalidCall);
        why.into()
    }

    async fn permit(
        &self,
        call: ToolCall,
        intent: &Intent,
        planning: bool,
    ) -> Result<(), ToolError> {
        let (agent_run, turn) = (self.agent_run, self.agent_run.context.turn.clone());
        let tool = if intent.effect == Effect::Delegate {
            tool_names::AGENT
        } else {
            &call.name
        };
        if !agent_run.agent().tools.admits(tool, &intent.subject) {
            return Err("Your list of tools does not allow this call.".into());
        }
        let (rank, name) = (turn.request.person.rank, call.name.clone());
        let (shared, granted) = agent_run
            .services
            .store
            .read(move |db| {
                Ok((
                    db.is_shared(&turn)?,
                    db.is_granted(turn.request.person.id, &name)?,
                ))
            })
            .await?;
        let facts = Facts {
            tool,
            intent,
            rank,
            limits: agent_run.limits(),
            mode: agent_run.agent().mode,
            planning,
            shared,
            granted,
        };
        let why = match policy::decide(&facts, &agent_run.registry.config.permissions) {
            Decision::Run => return Ok(()),
            Decision::Deny(why) => why,
            Decision::Ask { always } => match self.verdict(&call, always).await? {
                Verdict::Approve | Verdict::Always => {
                    return Ok(self
                        .journal
                        .append(Step::Approved { call: call.id })
                        .await?);
                }
                Verdict::Deny => "This call needs an owner's approval, and was denied.",
                Verdict::Lapsed => "No owner approved this call in time, so it counts as denied.",
            },
        };
        Err(format!("{why} Do not try it another way; tell the person.").into())
    }

    /// Asks once, however often the run is resumed, and waits.
    async fn verdict(&self, call: &ToolCall, offer_always: bool) -> Result<Verdict, StoreError> {
        let (store, request, run) = (
            &self.agent_run.services.store,
            &self.agent_run.context.turn.request,
            self.agent_run.run.id,
        );
        let (requester, origin, reply_to) = (
            request.person.clone(),
            request.place.address,
            request.message,
        );
        let expires = Timestamp::now()
            .checked_add(APPROVAL_TIME)
            .unwrap_or(Timestamp::MAX);
        let question = Question {
            agent: self.agent_run.agent().name.clone(),
            requester,
            origin,
            call: call.clone(),
            offer_always,
            expires,
        };
        let asked = store.write(move |db| {
            if let Some(earlier) = db.approval_for(run, &question.call.id)? {
                return Ok(earlier);
            }
            if question.address() != origin {
                db.post(
                    origin,
                    &OutboxItem::Notice {
                        text: format!(
                            "`{}` needs an owner's approval. I have asked.",
                            question.call.name
                        ),
                        reply_to,
                    },
                )?;
            }
            Ok((db.ask(run, &question)?, expires))
        });
        let (id, expires) = asked.await?;
        self.agent_run.emit_wait(Wait::Approval);
        let answered = tokio::time::timeout(
            time::between(Timestamp::now(), expires),
            store.until(move |db| db.verdict(id)),
        )
        .await;
        self.agent_run.emit(EventKind::Thinking);
        match answered {
            Ok(verdict) => verdict,
            Err(_) => store
                .write(move |db| db.decide(id, Verdict::Lapsed).and_then(|_| db.verdict(id)))
                .await
                .map(|verdict| verdict.unwrap_or(Verdict::Lapsed)),
        }
    }
}

/// The arguments coerced to the schema, or what is still wrong, by field.
fn well_formed(arguments: Value, spec: &ToolSpec) -> Result<Value, String> {
    match coerce::conform(arguments, &spec.parameters) {
        (Some(arguments), mismatches) if mismatches.is_empty() => Ok(arguments),
        (_, mismatches) => {
            let wrong: Vec<_> = mismatches
                .iter()
                .take(8)
                .map(|mismatch| format!("`{}` {}", mismatch.path.join("."), mismatch.message))
                .collect();
            Err(format!(
                "{} Correct that and call {} again.",
                wrong.join(" "),
                spec.name
            ))
        }
    }
}
