//! Delegation: a tool that runs the same loop, one level down.

use std::{fmt::Write, sync::Arc};

use async_trait::async_trait;
use jiff::Timestamp;

use super::delegation_tools::{self, Arguments, SharedArguments};
use crate::{
    agent::{
        agent_run::AgentRun,
        context::{last_exchange::LastExchange, sent_files},
        journal::Journal,
        run,
        steering::Parent,
        task::Task,
    },
    config::Agent,
    domain::{
        effect::Effect,
        message::ToolSpec,
        request::{Mode, Request},
        run::{Run, Status},
        step::{self, CallOutcome, Reply, Source, Step},
        tool_names,
    },
    store::{Caller, NewRun},
    tools::{Call, ConversationFiles, Intent, Output, Tool, ToolError, ToolResult},
    util::text,
};

const MAX_EARLIER_ANSWER_CHARACTERS: usize = 2000;

/// The tool behind one call to a subagent.
pub struct Delegate<'a> {
    pub parent: &'a AgentRun,
    /// The parent's.
    pub journal: &'a Journal,
    /// The subagents that the parent may call.
    pub agents: &'a [Arc<Agent>],
    /// The reply that the call is part of.
    pub reply: &'a Reply,
    /// The name that it was called by.
    pub tool: String,
}

#[async_trait]
impl Tool for Delegate<'_> {
    fn spec(&self) -> ToolSpec {
        match delegation_tools::named(&self.tool, self.agents) {
            Some(agent) => delegation_tools::own_spec(agent),
            None => delegation_tools::open_spec(&[]),
        }
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let name = tool_names::spelled(&self.agent(call)?.name);
        Ok(Intent::new(Effect::Delegate, name))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let parent = self.parent;
        let agent = self.agent(call)?;
        self.check_depth(agent)?;
        let task = self.task(agent, call).await?;
        let run = self.begin(agent, call, &task).await?;
        if run.turn != parent.run.turn {
            return Ok(self.background_notice(agent).into());
        }

        let has_other_parts = step::parts(&self.journal.own_steps()).len() > 1;
        let is_only_call = self.reply.calls.len() == 1 && !has_other_parts;
        let is_direct = (agent.direct || self.reply.hands_over) && is_only_call && parent.is_top();
        let child = parent.child(agent, run, &task, call.limits, is_direct);
        let above = Parent {
            agent_run: parent,
            journal: self.journal,
        };
        let outcome = run::work(&child, &task, Some(above)).await?;
        let run = child.run.id;
        let steps = parent.store().read(move |db| db.steps_of(run)).await?;
        let mut results = steps.iter().filter_map(Step::as_result);
        match outcome.status {
            // A parent's model would answer the question itself.
            Status::Done if results.any(|result| result.outcome == CallOutcome::Unanswered) => {
                Ok(Output::new(CallOutcome::Unanswered, outcome.text))
            }
            // `ending::relay` takes the answer from the run, so the history has it only once.
            Status::Done if is_direct => {
                Ok(Output::new(CallOutcome::Direct, "(Its answer follows.)"))
            }
            Status::Done => Ok(Output::new(CallOutcome::Answered, outcome.text)),
            Status::Partial => Ok(Output::new(CallOutcome::Partial, outcome.text)),
            status => Err(format!("{} {}. {}", agent.name, status.as_str(), outcome.text).into()),
        }
    }
}

impl<'a> Delegate<'a> {
    fn agent(&self, call: &Call) -> Result<&'a Arc<Agent>, ToolError> {
        if let Some(agent) = delegation_tools::named(&self.tool, self.agents) {
            return Ok(agent);
        }
        let SharedArguments { subagent_type, .. } = call.parse()?;
        let agents = || self.agents.iter();
        let wanted = text::folded(&subagent_type);
        let exact = agents().find(|agent| agent.name == subagent_type);
        let found = exact.or_else(|| agents().find(|agent| text::folded(&agent.name) == wanted));
        found.ok_or_else(|| {
            let advice = text::suggest(&subagent_type, agents().map(|agent| &agent.name));
            ToolError::Invalid(format!("`subagent_type` names no helper. {advice}"))
        })
    }

    fn check_depth(&self, agent: &Agent) -> Result<(), String> {
        let max_depth = self.parent.config().max_depth;
        if self.parent.run.depth < max_depth {
            return Ok(());
        }
        Err(format!(
            "NESTING_DEPTH_EXCEEDED: {} > {} is more than {max_depth} levels deep. Do this part \
             yourself.",
            self.parent.chain.join(" > "),
            agent.name
        ))
    }

    fn background_notice(&self, agent: &Agent) -> String {
        let name = &agent.name;
        let notice = format!("{name} is working in the background, and its answer will be posted.");
        if step::parts(&self.journal.own_steps()).is_empty() {
            format!("{notice} Tell the person so.")
        } else {
            notice
        }
    }

    /// The prompt, and what the person pasted or attached, which a small model would not retype.
    async fn task(&self, agent: &Agent, call: &Call) -> Result<Task, ToolError> {
        let Arguments { mut prompt } = call.parse()?;
        if prompt.trim().is_empty() {
            return Err("`prompt` is empty. Say what the helper is to do.".into());
        }
        let request = self.parent.request();
        // A small model may copy an example from the tool's description in place of the task.
        if self.parent.is_top()
            && agent.examples.contains(&prompt)
            && !request.text.contains(&prompt)
        {
            prompt.clone_from(&request.text);
        }
        let mut attached = String::new();
        for file in &request.files {
            let has_read = agent.tools.offers(tool_names::READ);
            let is_paste = ConversationFiles::given_name(file) == ConversationFiles::PASTE;
            let content = if is_paste || !has_read {
                sent_files::text_of(file, &self.parent.context.reader()).await
            } else {
                String::new()
            };
            let path = file.display();
            if self.reply.hands_over && !content.is_empty() && prompt.contains(content.trim()) {
                // It was pasted, and has come along in the person's own words.
            } else if has_read {
                let _ = write!(
                    attached,
                    "\n\nRead this file, which came with the request: {path}"
                );
            } else {
                let _ = write!(
                    attached,
                    "\n\nThis came with the request, as {path}:\n{content}"
                );
            }
        }
        attached.push_str(&self.pages_for(agent, &prompt));
        let steps = self.journal.own_steps();
        let part = step::parts(&steps).iter().find(|part| part.words == prompt);
        let background = match part {
            Some(_) => self.last_exchange(agent).await? + &self.earlier_parts(),
            None => String::new(),
        };
        Ok(Task {
            background,
            kind: part.map(|part| part.kind),
            words: prompt,
            attached,
            images: request.images.clone(),
        })
    }

    /// The pages that the task links to, for a subagent that could only guess what they say. A
    /// model that writes the task itself can tell what matters of them.
    fn pages_for(&self, agent: &Agent, prompt: &str) -> String {
        let is_handed_over = !step::parts(&self.journal.own_steps()).is_empty();
        if !is_handed_over || agent.tools.offers(tool_names::WEB_FETCH) {
            return String::new();
        }
        let is_linked =
            |source: &Source| source.tool == tool_names::WEB_FETCH && prompt.contains(&source.name);
        let mut pages = String::new();
        for step in self.journal.own_steps() {
            if let Step::Prefetched { sources, text } = step
                && sources.iter().all(is_linked)
            {
                let _ = write!(pages, "\n\n{text}");
            }
        }
        pages
    }

    /// For a subagent that is handed the person's own words, unless it remembers that by itself.
    async fn last_exchange(&self, agent: &Agent) -> Result<String, ToolError> {
        let last = LastExchange::of(self.parent).await?;
        let is_unknown = |last: &LastExchange| {
            !agent.keeps_history || last.handler.as_ref() != Some(&agent.name)
        };
        Ok(last
            .filter(is_unknown)
            .map(|last| last.as_background() + "\n")
            .unwrap_or_default())
    }

    /// What has come of the parts of the same message before this one.
    fn earlier_parts(&self) -> String {
        let steps = self.journal.own_steps();
        let results = self
            .reply
            .calls
            .iter()
            .filter_map(|call| step::result_of(&steps, call));
        let said = step::said_of_parts(&steps).flatten();
        let mut text = String::new();
        for answer in said.chain(results.map(|result| result.text.as_str())) {
            let answer = text::clip(&text::one_line(answer), MAX_EARLIER_ANSWER_CHARACTERS);
            let _ = writeln!(
                text,
                "[Another helper has finished its part]\n> {answer}\n[Your part]"
            );
        }
        text
    }

    /// The child's run, which after a restart already exists. A background run gets a turn of its
    /// own.
    async fn begin(&self, agent: &Agent, call: &Call, task: &Task) -> Result<Run, ToolError> {
        let turn = call.context.turn.clone();
        let max_runs = self.parent.config().max_runs;
        let caller = Caller {
            run: self.parent.run.id,
            root: self.parent.run.root,
            call: call.id.clone(),
        };
        let mut new_run = NewRun {
            turn: turn.id,
            caller: Some(caller.clone()),
            agent: agent.name.clone(),
            model: self.parent.model_of(agent).name,
        };
        let background = self.background_request(agent, call, task);
        let begun = self.parent.store().write(move |db| {
            if let Some(resumed) = db.run_for_call(caller.run, &caller.call)? {
                return Ok(Some(resumed));
            }
            if db.count_subagent_runs(caller.root)? >= max_runs {
                return Ok(None);
            }
            if let Some(mut request) = background {
                request.shared = db.is_shared(&turn)?;
                new_run.turn = db.enqueue(turn.conversation, &request)?;
            }
            db.begin_run(&new_run).map(Some)
        });
        begun.await?.ok_or_else(|| {
            ToolError::Tell(format!(
                "This request has reached its limit of {max_runs} subagent runs (max_runs). \
                 Answer with what you have."
            ))
        })
    }

    fn background_request(&self, agent: &Agent, call: &Call, task: &Task) -> Option<Request> {
        if !agent.background {
            return None;
        }
        Some(Request {
            mode: Mode::Background,
            agent: Some(agent.name.clone()),
            text: format!("{}{}", task.background, task.words),
            attached: task.attached.clone(),
            heard: String::new(),
            at: Timestamp::now(),
            limits: call.limits,
            chain: self.parent.chain.clone(),
            alert: None,
            history: Vec::new(),
            ..self.parent.request().clone()
        })
    }
}
