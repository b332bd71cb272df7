//! The command line. Results go to stdout; logs and progress go to stderr.

mod ask;
mod chat;
mod check;
mod doctor;
mod eval;
mod init;
mod operations;
mod records;
mod run;
mod screen;
mod starter;

use std::{path::PathBuf, process::ExitCode, time::Duration};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::{
    config::{self, Config, SettingsError},
    frontends::discord::LoginError,
    util::{logging, time},
};

/// Starting again will not help until the owner has changed something.
const BAD_SETUP: u8 = 78;

/// A self-hosted Discord bot on local models, with subagents.
#[derive(Parser)]
#[command(name = "llamero", version)]
struct Cli {
    /// The settings file [default: ./settings.yaml, else the one in your config folder]
    #[arg(long, global = true, env = "LLAMERO_CONFIG", value_name = "PATH")]
    config: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Write a starter home, overwriting nothing
    Init {
        /// Where [default: the current folder]
        dir: Option<PathBuf>,
    },
    /// Run the Discord bot
    Run,
    /// Talk to the agents in the terminal
    Chat,
    /// Ask one question, and print the answer
    Ask(ask::Args),
    /// Check the settings offline, and list the agents
    Check {
        /// Fail on warnings too
        #[arg(long)]
        strict: bool,
    },
    /// Check Discord, the models, the MCP servers and this machine
    Doctor,
    /// Show who worked on a request, when, and at what cost
    Trace {
        /// Any run of the request [default: the latest]
        run_id: Option<i64>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Sum up tokens and model time by agent, model and user
    Usage {
        /// How far back, such as 7d [default: everything]
        #[arg(long, value_parser = time::duration, value_name = "DURATION")]
        since: Option<Duration>,
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Try your own cases on one or more models
    Eval(eval::Args),
    /// Unload the models and hold all work
    Pause {
        /// For how long, such as 2h [default: until `resume`]
        #[arg(value_parser = time::duration)]
        duration: Option<Duration>,
    },
    /// End a pause
    Resume,
    /// List the next firings of reminders and jobs
    Schedules,
    /// Copy the database, even while the bot runs
    Backup {
        /// A new file, or a folder to put one in
        path: PathBuf,
    },
    /// Succeed if the running bot is connected to Discord
    Health,
    /// Print the JSON Schema of the settings
    Schema,
    /// Print shell completions
    Completions { shell: clap_complete::Shell },
}

#[must_use]
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::init(matches!(cli.command, Command::Run));
    // One thread is plenty for waiting on models.
    let result = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(Into::into)
        .and_then(|runtime| {
            let result = runtime.block_on(Box::pin(dispatch(cli)));
            // A thread that is reading the terminal would never end.
            runtime.shutdown_background();
            result
        });
    result.unwrap_or_else(|error| {
        let is_setup = error.is::<SettingsError>()
            || matches!(error.downcast_ref(), Some(LoginError::Setup(_)));
        screen::complain(&if error.is::<SettingsError>() {
            error.to_string()
        } else {
            format!("error: {error}")
        });
        ExitCode::from(if is_setup { BAD_SETUP } else { 1 })
    })
}

async fn dispatch(Cli { config, command }: Cli) -> Result<ExitCode> {
    let load = || {
        Config::load(&settings_file(config.clone()), Vec::new())
            .inspect(|config| logging::hide(&config.secrets))
    };
    match command {
        Command::Run => run::run(load()?).await?,
        Command::Chat => chat::run(load()?).await?,
        Command::Ask(args) => return ask::run(load()?, args).await,
        Command::Check { strict } => return check::run(&settings_file(config), strict),
        Command::Doctor => return Ok(doctor::run(load()?).await),
        Command::Eval(args) => return eval::run(load()?, args).await,
        Command::Init { dir } => {
            init::run(
                &dir.or_else(|| Some(config?.parent()?.to_owned()))
                    .unwrap_or_default(),
            )
            .await?;
        }
        Command::Trace { run_id, json } => records::trace(&load()?, run_id, json).await?,
        Command::Usage { since, json } => records::usage(&load()?, since, json).await?,
        Command::Schedules => records::schedules(&load()?).await?,
        Command::Pause { duration } => operations::pause(&load()?, duration).await?,
        Command::Resume => operations::resume(&load()?).await?,
        Command::Backup { path } => operations::backup(&load()?, path).await?,
        Command::Health => operations::health(&load()?)?,
        Command::Schema => screen::print(&format!("{:#}", config::schema())),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "llamero", &mut script);
            screen::print(String::from_utf8_lossy(&script).trim_end());
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn settings_file(named: Option<PathBuf>) -> PathBuf {
    let here = PathBuf::from("settings.yaml");
    let personal = dirs::config_dir()
        .map(|folder| folder.join("llamero/settings.yaml"))
        .filter(|file| file.exists() && !here.exists());
    named
        .map(|path| {
            if path.is_dir() {
                path.join(&here)
            } else {
                path
            }
        })
        .or(personal)
        .unwrap_or(here)
}

/// Resolves on SIGTERM or Ctrl-C. From this call on, neither ends the process by itself.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::interrupt())?,
    );
    Ok(async move {
        tokio::select! { _ = terminate.recv() => {}, _ = interrupt.recv() => {} }
    })
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
