//! `llamero ask`

use std::{io::Read, process::ExitCode};

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use super::screen::{self, Live};
use crate::{
    config::Config,
    domain::{approval::Verdict, outbox::OutboxItem, run::Status},
    engine::{Answer, Engine, MAX_PROMPT_BYTES, local_owner},
    util::text,
};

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
    let engine = Engine::start(config).await?;
    let answer = converse(&engine, &args, &prompt).await;
    if let Ok(Answer { text, status, run }) = &answer {
        match status {
            _ if args.json => {
                screen::print(&json!({"answer": text, "status": status, "run_id": run}).to_string())
            }
            Status::Failed => screen::complain(&format!("error: {text}")),
            Status::Cancelled => screen::complain("Stopped."),
            _ => screen::print(text),
        }
    }
    engine.stop().await;
    Ok(super::exit_code(answer?.status == Status::Done))
}

async fn converse(engine: &Engine, args: &Args, prompt: &str) -> Result<Answer> {
    let request = engine
        .local_request(args.agent.as_deref(), prompt)
        .map_err(|why| anyhow!(why))?;
    let (address, live, stop) = (
        request.place.address,
        Live::follow(engine, false),
        super::stop_signal()?,
    );
    screen::show_downloads(engine);
    let tell = |item: &OutboxItem| match item {
        OutboxItem::Approval {
            question,
            verdict: None,
            ..
        } if !args.yes => {
            screen::complain(&format!(
                "{} needs approval, and was denied. --yes would approve it.",
                question.call.name
            ));
        }
        OutboxItem::File { path, .. } => screen::complain(&format!("File: {}", path.display())),
        OutboxItem::Notice { text, .. } => screen::complain(text),
        _ => {}
    };
    let mut answer = std::pin::pin!(engine.converse(
        request,
        if args.yes {
            Verdict::Approve
        } else {
            Verdict::Deny
        },
        tell
    ));
    let answer = tokio::select! {
        answer = &mut answer => answer,
        () = stop => if engine.cancel(&local_owner(), address, None) > 0 { answer.await } else { Err("Stopped.".to_owned()) },
    };
    live.mute(true);
    answer.map_err(|why| anyhow!(why))
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(MAX_PROMPT_BYTES + 1)
        .read_to_end(&mut bytes)
        .context("stdin cannot be read")?;
    text::decode(&bytes).context("stdin is not text. Pipe in a text file.")
}
