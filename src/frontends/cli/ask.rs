//! `llamero ask`

use std::{
    io::{self, Read},
    pin::pin,
    process::ExitCode,
};

use anyhow::{Context, Error, Result, bail};
use serde_json::json;

use super::{live::Live, screen};
use crate::{
    config::Config,
    domain::{approval::Verdict, outbox::OutboxItem, run::Status},
    engine::{Answer, EngineHandle, MAX_PROMPT_BYTES, local_owner},
    util::text,
};

/// What to ask, of whom, and how to print the answer.
#[derive(clap::Args)]
pub struct Args {
    /// Ask this subagent in place of the orchestrator
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Print `answer`, `status` and `run_id` as JSON
    #[arg(long)]
    json: bool,
    /// Approve every call that needs approval
    #[arg(long)]
    yes: bool,
    /// The question, or - to read it from stdin
    #[arg(required = true)]
    prompt: Vec<String>,
}

pub async fn run(config: Config, args: Args) -> Result<ExitCode> {
    let prompt = if args.prompt == ["-"] {
        read_stdin()?
    } else {
        args.prompt.join(" ")
    };
    let engine = EngineHandle::start(config).await?;
    let answer = converse(&engine, &args, &prompt).await;
    if let Ok(answer) = &answer {
        print_answer(answer, args.json);
    }
    engine.stop().await;
    Ok(super::exit_code(answer?.status == Status::Done))
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .take(MAX_PROMPT_BYTES + 1)
        .read_to_end(&mut bytes)
        .context("stdin cannot be read")?;
    text::decode(&bytes).context("stdin is not text. Pipe in a text file.")
}

async fn converse(engine: &EngineHandle, args: &Args, prompt: &str) -> Result<Answer> {
    let agent = args.agent.as_deref();
    let request = engine.local_request(agent, prompt).map_err(Error::msg)?;
    let address = request.place.address;
    let verdict = if args.yes {
        Verdict::Approve
    } else {
        Verdict::Deny
    };
    // Streamed text may yet be withdrawn, and stdout is for the final answer alone.
    let live = Live::tree_only(engine);
    let _downloads = screen::show_downloads(engine);
    let stop = super::stop_signal()?;

    let mut conversation = pin!(engine.converse(request, verdict, |item| mention(item, verdict)));
    let answer = tokio::select! {
        answer = &mut conversation => answer,
        () = stop => {
            let cancelled = engine.cancel(&local_owner(), address, None);
            if cancelled == 0 {
                live.mute();
                bail!("Stopped.");
            }
            conversation.await
        }
    };
    live.mute();
    answer.map_err(Error::msg)
}

/// Tells on stderr what happens besides the answer.
fn mention(item: &OutboxItem, given: Verdict) {
    match item {
        OutboxItem::Approval {
            question,
            verdict: None,
            ..
        } if given == Verdict::Deny => {
            let tool = &question.call.name;
            screen::complain(&format!(
                "{tool} needs approval, and was denied. --yes would approve it."
            ));
        }
        OutboxItem::File { path, .. } => screen::complain(&format!("File: {}", path.display())),
        OutboxItem::Notice { text, .. } => screen::complain(text),
        _ => {}
    }
}

fn print_answer(answer: &Answer, as_json: bool) {
    let Answer { text, status, run } = answer;
    if as_json {
        let fields = json!({"answer": text, "status": status, "run_id": run});
        screen::print(&fields.to_string());
        return;
    }
    match status {
        Status::Failed => screen::complain(&format!("error: {text}")),
        Status::Cancelled => screen::complain("Stopped."),
        _ => screen::print(text),
    }
}
