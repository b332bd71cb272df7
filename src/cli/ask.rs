//! `llamero ask`

use std::{io::Read, process::ExitCode};

use anyhow::{Context, Result, anyhow};
use serde_json::json;

use super::screen::{self, Live};
use crate::{
    config::Config,
    message::Status,
    runtime::{Answer, Core, LONGEST_PROMPT, local_owner},
    store::{Mail, Verdict},
    text,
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
    let core = Core::start(config).await?;
    let answer = converse(&core, &args, &prompt).await;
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
    core.stop().await;
    Ok(super::exit_code(answer?.status == Status::Done))
}

async fn converse(core: &Core, args: &Args, prompt: &str) -> Result<Answer> {
    let request = core
        .local_request(args.agent.as_deref(), prompt)
        .map_err(|why| anyhow!(why))?;
    let (address, live, stop) = (
        request.place.address,
        Live::follow(core, false),
        super::stop_signal()?,
    );
    screen::show_downloads(core);
    let tell = |mail: &Mail| match mail {
        Mail::Approval {
            question,
            verdict: None,
            ..
        } if !args.yes => {
            screen::complain(&format!(
                "{} needs approval, and was denied. --yes would approve it.",
                question.call.name
            ));
        }
        Mail::File { path, .. } => screen::complain(&format!("File: {}", path.display())),
        Mail::Notice { text, .. } => screen::complain(text),
        _ => {}
    };
    let mut answer = std::pin::pin!(core.converse(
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
        () = stop => if core.cancel(&local_owner(), address, None) > 0 { answer.await } else { Err("Stopped.".to_owned()) },
    };
    live.mute(true);
    answer.map_err(|why| anyhow!(why))
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .take(LONGEST_PROMPT + 1)
        .read_to_end(&mut bytes)
        .context("stdin cannot be read")?;
    text::decode(&bytes).context("stdin is not text. Pipe in a text file.")
}
