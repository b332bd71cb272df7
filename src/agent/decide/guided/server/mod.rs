//! One part of a message, on MCP servers: pick the [`action`], find [`which`] things are meant,
//! fill in the rest of the [`form`], check, call, and say what came of it.
//!
//! The steps read as one straight run. Where one needs a call, the run stops, and is gone through
//! again once the journal has the result. Decisions are remembered, so that costs no request.

mod action;
mod checks;
mod conditions;
pub mod facts;
mod form;
mod places;
mod search;
mod slots;
mod states;
mod subjects;
mod times;
pub mod which;

use itertools::Itertools;
use jiff::ZonedDateTime;
use serde_json::json;

use self::action::Action;
use super::{LEFT_ALONE, Next, Progress, compose, english, forms, reading, worker};
use crate::{
    agent::{
        answer::changes::Changes,
        calls::wording,
        context::{
            known::{Freshness, Known},
            last_exchange::LastExchange,
        },
        decide::{attempt::Attempt, connection::ModelConnection},
        error::RunError,
        team::toolset::OfferedTool,
    },
    domain::{
        asking::in_words,
        effect::Effect,
        message::ToolCall,
        reading::Kind,
        step::{self, CallOutcome, CallResult, Reply, Step},
        thing::Thing,
        tool_names,
    },
    store::StoreError,
    tools::{
        asking,
        remote::{content, naming},
    },
};

/// One part, and all that is known for it.
struct Errand<'a> {
    attempt: &'a Attempt<'a>,
    /// What has happened for this part so far.
    steps: &'a [Step],
    tools: Vec<&'a OfferedTool>,
    known: &'a Known,
    /// The stems of the sorts of thing that the servers list.
    sorts: which::Stems,
    /// Those of them that hold other things.
    holders: which::Stems,
    recent: &'a LastExchange,
    now: ZonedDateTime,
    /// The tool whose change the server has just refused.
    refused: Option<&'a str>,
    /// The agent's built-in tools may be picked too.
    has_other_tools: bool,
}

/// Why the steps end before their last.
enum Stop {
    Next(Box<Next>),
    /// The part is for the agent's built-in tools.
    OtherTools,
    Failed(RunError),
}

type Flow<T> = Result<T, Stop>;

impl From<RunError> for Stop {
    fn from(error: RunError) -> Self {
        Self::Failed(error)
    }
}

impl From<StoreError> for Stop {
    fn from(error: StoreError) -> Self {
        Self::Failed(error.into())
    }
}

impl Stop {
    fn saying(words: impl Into<String>) -> Self {
        Self::Next(Box::new(Next::Said(words.into())))
    }

    fn at(step: Step) -> Self {
        Self::Next(Box::new(Next::Step(step)))
    }
}

/// What comes next for a part, among the tools of this server or of all the agent's.
pub(super) async fn next(
    attempt: &Attempt<'_>,
    progress: Progress<'_>,
    server: Option<&str>,
) -> Result<Next, RunError> {
    let is_change = |(_, result): &(&ToolCall, &CallResult)| {
        result.effect == Some(Effect::Remote { read_only: false }) || result.effect.is_none()
    };
    let changes: Vec<_> = step::finished_calls(progress.steps)
        .filter(is_change)
        .collect();
    let refused = match changes[..] {
        [] => None,
        // Without an answer from the server, the call may have run.
        [(call, result)] if result.outcome == CallOutcome::Failed && result.sent.is_some() => {
            Some(call.name.as_str())
        }
        _ => return Ok(Next::Said(Changes::in_steps(progress.steps).account())),
    };
    let other_tools = if server.is_none() {
        forms::built_in(attempt.toolset)
    } else {
        Vec::new()
    };
    let mut calls = step::calls(progress.steps);
    if calls.any(|call| other_tools.iter().any(|form| form.tool == call.name)) {
        return worker::next(
            attempt,
            progress,
            forms::all(attempt.toolset, &progress.part.words),
        )
        .await;
    }

    let tools = attempt.toolset.choices.tools.all.iter();
    let tools: Vec<_> = tools
        .filter(|tool| server.is_none() || tool.server.as_deref() == server)
        .collect();
    let surroundings = attempt.surroundings;
    let known = &surroundings
        .known(attempt.agent, Freshness::ForUse)
        .await?
        .on(server);
    let sorts = slots::sorts(&tools, known);
    let errand = Errand {
        attempt,
        steps: progress.steps,
        holders: slots::holders(&tools, &sorts),
        sorts,
        tools,
        known,
        recent: &surroundings.own_last_exchange().await?,
        now: surroundings.now(),
        refused,
        has_other_tools: !other_tools.is_empty(),
    };
    match Box::pin(errand.carry_out(reading::own_words(&progress.part.words), progress.part.kind))
        .await
    {
        Ok(words) => Ok(Next::Said(words)),
        Err(Stop::Next(next)) => Ok(*next),
        Err(Stop::OtherTools) => worker::next(attempt, progress, other_tools).await,
        Err(Stop::Failed(error)) => Err(error),
    }
}

impl<'a> Errand<'a> {
    /// Returns what to say.
    async fn carry_out(&self, words: &str, kind: Kind) -> Flow<String> {
        match kind {
            Kind::Prohibition => Ok(LEFT_ALONE.to_owned()),
            Kind::Question => self.answer(words).await,
            Kind::Request | Kind::Remark => self.change(words, kind).await,
            Kind::Conditional => {
                let (condition, request) = conditions::and_request(self, words).await?;
                conditions::holds(self, condition, request).await?;
                self.change(request, Kind::Request).await
            }
        }
    }

    /// The model answers from the rows that matter.
    async fn answer(&self, question: &str) -> Flow<String> {
        let facts = self.look(question).await?;
        match compose::in_words(self.attempt, &facts::prompt(self, question, &facts)).await? {
            Ok(reply) => Ok(reply.text),
            Err(correction) => Err(Stop::at(correction)),
        }
    }

    /// What the server says about these words.
    async fn look(&self, words: &str) -> Flow<String> {
        let action = action::pick(self, &self.in_english(words).await?, true).await?;
        let calls = self.calls_for(&action, words).await?;
        let results = self.results_of(calls)?;
        let words = &self.naming_things(words).await?;
        let found = facts::that_matter(self, words, &results);
        let looked_up = facts::looked_up(self, words);
        let missing = looked_up
            .lines()
            .filter(|line| !found.contains(line))
            .join("\n");
        self.note(&missing).await?;
        Ok(format!("{missing}\n{found}").trim_start().to_owned())
    }

    /// Stops with the calls, for the gate to run. [`next`] says what came of them on its next pass.
    async fn change(&self, words: &str, kind: Kind) -> Flow<String> {
        let english = &self.in_english(words).await?;
        let action = action::pick(self, english, false).await?;
        // "Show me" and "find" are requests too.
        if action.tool.tool.seems_to_read() {
            return Box::pin(self.answer(words)).await;
        }
        checks::ask_unless_it_fits(self, &action, english).await?;
        let action = checks::or_anew(self, action, &self.naming_things(words).await?).await?;
        let calls = self.calls_for(&action, words).await?;
        checks::ask_if_meant_for_later(self, &action, english, &calls)?;
        if kind == Kind::Remark {
            self.ask_whether(&format!("Shall I {}?", self.wording(&calls)))?;
        }
        self.note_what_was_seen(&calls).await?;
        Err(Stop::at(Step::Reply(Reply::calling(calls))))
    }

    /// One for each thing that is meant, or for each item that is named.
    async fn calls_for(&self, action: &Action<'a>, words: &str) -> Flow<Vec<ToolCall>> {
        let mut calls = Vec::new();
        let naming = &self.naming_things(words).await?;
        if let Some(filter) = slots::filter_for_a_group(self, action, naming) {
            let call = ToolCall::new(&action.tool.spec.name, filter.into());
            return Ok(vec![self.attempt.fit_to_store(call)]);
        }
        let subjects = subjects::of(self, action, naming).await?;
        let subjects = if subjects.is_empty() {
            vec![None]
        } else {
            subjects.into_iter().map(Some).collect()
        };
        for subject in subjects {
            let mut given = slots::arguments(self, action, subject, naming)?;
            places::fill_in(self, action, words, &mut given);
            for arguments in form::fill_in(self, action, subject, given, words).await? {
                calls.push(
                    self.attempt
                        .fit_to_store(ToolCall::new(&action.tool.spec.name, arguments.into())),
                );
            }
        }
        Ok(calls)
    }

    async fn in_english(&self, words: &str) -> Flow<String> {
        Ok(english::of(self.model(), words).await?)
    }

    /// Labels may be in the person's language or in English. Gives the words that fit one best.
    async fn naming_things(&self, words: &str) -> Flow<String> {
        let english = self.in_english(words).await?;
        let fit = |words: &str| {
            let found = which::candidates(self.known, words);
            found.iter().map(|it| it.telling.len()).max().unwrap_or(0)
        };
        let own_fit_better = english != words && fit(words) > fit(&english);
        Ok(if own_fit_better {
            words.to_owned()
        } else {
            english
        })
    }

    /// The results of these reads, which are made first if they have none yet.
    fn results_of(&self, calls: Vec<ToolCall>) -> Flow<Vec<(&'a ToolCall, &'a CallResult)>> {
        let made = |call: &ToolCall| {
            step::finished_calls(self.steps).find(|(other, _)| other.same_as(call))
        };
        let Some(results) = calls.iter().map(made).collect::<Option<Vec<_>>>() else {
            return Err(Stop::at(Step::Reply(Reply::calling(calls))));
        };
        if results
            .iter()
            .all(|(_, result)| result.outcome.is_failure())
        {
            return Err(Stop::saying(self.account()));
        }
        Ok(results)
    }

    /// The person's answer, who is asked first if there is none yet. With options, only one of them
    /// counts.
    fn ask(&self, question: &str, options: &[String]) -> Flow<&'a str> {
        let arguments =
            json!({"question": question, "options": options, "only_options": !options.is_empty()});
        if self
            .attempt
            .toolset
            .tool(tool_names::ASK_USER_QUESTION)
            .is_none()
        {
            return Err(Stop::saying(in_words(question, options)));
        }
        let call = self
            .attempt
            .fit_to_store(ToolCall::new(tool_names::ASK_USER_QUESTION, arguments));
        let results = self.results_of(vec![call])?;
        Ok(results[0].1.text.trim_start_matches(asking::ANSWERED))
    }

    /// Goes on only if the person agrees to this question.
    fn ask_whether(&self, question: &str) -> Flow<()> {
        match self.ask(question, &["Yes".to_owned(), "No".to_owned()])? {
            "Yes" => Ok(()),
            _ => Err(Stop::saying("All right, I have done nothing.")),
        }
    }

    fn wording(&self, calls: &[ToolCall]) -> String {
        let zone = self.now.time_zone();
        let mut wordings = calls
            .iter()
            .filter_map(|call| wording::of(call, self.attempt.toolset, self.known, zone));
        wordings.join(" and ")
    }

    /// The gate sends no id that stands nowhere in the journal, and code has looked these up.
    async fn note_what_was_seen(&self, calls: &[ToolCall]) -> Flow<()> {
        let ids = calls
            .iter()
            .flat_map(|call| naming::ids_in(&call.arguments));
        let ids: Vec<_> = ids.map(|(_, id)| id).collect();
        let has_any = |thing: &&Thing| thing.row.iter().any(|(_, value)| ids.contains(value));
        let lines = self
            .known
            .things()
            .filter(has_any)
            .take(ids.len() * 2)
            .map(|thing| {
                let seen = thing.row.iter().filter(|(_, value)| ids.contains(value));
                format!("{}: {}", thing.label, content::as_pairs(seen))
            });
        let lines = lines.unique().join("\n");
        self.note(&lines).await
    }

    /// Puts what code has looked up into the journal, once.
    async fn note(&self, lines: &str) -> Flow<()> {
        let text = format!("[Looked up]\n{lines}");
        let is_it =
            |step: &Step| matches!(step, Step::Briefing { text: noted, .. } if *noted == text);
        if !lines.is_empty() && !self.steps.iter().any(is_it) {
            let down = Vec::new();
            self.attempt
                .journal
                .append(Step::Briefing { text, down })
                .await?;
        }
        Ok(())
    }

    /// What has come of the part's calls.
    fn account(&self) -> String {
        Changes::in_steps(self.steps).account()
    }

    fn model(&self) -> &ModelConnection<'a> {
        &self.attempt.connection
    }

    /// The stems by which the agent and its servers are described.
    fn field_of_work(&self) -> which::Stems {
        let agent = self.attempt.agent;
        let servers = self
            .tools
            .iter()
            .filter_map(|tool| tool.server.as_deref())
            .dedup();
        which::stems(&servers.chain([&*agent.name, &*agent.description]).join(" "))
    }

    /// Whether the last exchange changed nothing.
    fn has_only_read_last(&self) -> bool {
        let mut tools = self
            .recent
            .calls
            .iter()
            .filter_map(|it| self.attempt.toolset.tool(&it.name));
        tools.all(|offered| offered.tool.seems_to_read())
    }

    fn holds_others(&self, thing: &Thing) -> bool {
        !which::stems(&thing.noun).is_disjoint(&self.holders)
    }

    /// Of several calendars, an agent for the shopping means the one called Shopping.
    fn prefer_own_holders(&self, things: &mut Vec<&Thing>) {
        let field_of_work = &self.field_of_work() - &self.sorts;
        action::narrow(things, |thing| {
            self.holds_others(thing) && !which::stems(&thing.label).is_disjoint(&field_of_work)
        });
    }

    /// All that the person wrote in this turn, of which the part may refer to the rest.
    fn whole_message(&self) -> &str {
        reading::own_words(&self.attempt.request.text)
    }
}
