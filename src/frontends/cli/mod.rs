//! The command line. Results go to stdout; logs and progress go to stderr.

mod add;
mod ask;
mod backup;
mod chat;
mod check;
mod console;
mod doctor;
mod eval;
mod health;
mod init;
mod input;
mod live;
mod login;
mod machine;
mod operations;
mod questions;
mod records;
mod run;
mod screen;
mod start_facts;
mod starter;
mod tools;
mod versions;

use std::{
    path::{Path, PathBuf},
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use tokio::signal::unix::{SignalKind, signal};

use crate::{
    config::{self, Config, SettingsError},
    frontends::{discord::LoginError, http::ListenError},
    util::{heap, logging, time},
};

/// Starting again will not help until the owner has changed something.
const BAD_SETUP: u8 = 78;
const SETTINGS_FILE: &str = "settings.yaml";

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
    /// Try an MCP server, and give it a subagent of its own
    Add(add::Args),
    /// List the agents' tools, with what each may do
    Tools {
        /// Whose [default: everyone's]
        agent: Option<String>,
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
    /// Log in to a remote MCP server
    Login(login::Args),
    /// Show who worked on a request, when, and at what cost
    Trace(records::TraceArgs),
    /// Print a link that signs a browser in to the console
    Console(console::Args),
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
    /// Copy the database or the whole home, even while the bot runs
    Backup(backup::Args),
    /// Put a home back from its backup, beside the settings or in the current folder
    Restore(backup::RestoreArgs),
    /// List what Write and Edit have replaced in a file, or put it back
    Versions(versions::Args),
    /// Succeed if the running bot is connected to Discord
    Health,
    /// Print the JSON Schema of the settings
    Schema,
    /// Print shell completions
    Completions { shell: Shell },
    /// Print what scripts/start needs to know of the settings
    #[command(hide = true)]
    StartFacts,
}

/// Runs the command that the process's arguments name.
#[must_use]
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    logging::init(matches!(cli.command, Command::Run));
    match run_to_end(cli) {
        Ok(code) => code,
        Err(error) => report(&error),
    }
}

fn run_to_end(cli: Cli) -> Result<ExitCode> {
    heap::share_among_threads();
    // One thread is plenty for waiting on models.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(Box::pin(dispatch(cli)));
    // A thread that is reading the terminal would never end.
    runtime.shutdown_background();
    result
}

fn report(error: &anyhow::Error) -> ExitCode {
    if error.is::<SettingsError>() {
        screen::complain(&error.to_string());
        return ExitCode::from(BAD_SETUP);
    }
    screen::complain(&format!("error: {error}"));
    match error.downcast_ref() {
        Some(LoginError::Setup(_)) => ExitCode::from(BAD_SETUP),
        _ if error.is::<ListenError>() => ExitCode::from(BAD_SETUP),
        _ => ExitCode::FAILURE,
    }
}

async fn dispatch(cli: Cli) -> Result<ExitCode> {
    let named_settings = cli.config.as_deref();
    let file = settings_file(named_settings);
    match cli.command {
        Command::Run => run::run(load(&file)?).await?,
        Command::Add(args) => add::run(&load(&file)?, args).await?,
        Command::Tools { agent } => return tools::run(load(&file)?, agent.as_deref()).await,
        Command::Chat => chat::run(load(&file)?).await?,
        Command::Ask(args) => return ask::run(load(&file)?, args).await,
        Command::Check { strict } => return check::run(&file, strict),
        Command::Doctor => return Ok(doctor::run(load(&file)?).await),
        Command::Login(args) => login::run(&load(&file)?, args).await?,
        Command::Eval(args) => return eval::run(load(&file)?, args).await,
        Command::Init { dir } => {
            let beside_settings = named_settings.and_then(Path::parent);
            let home = dir.as_deref().or(beside_settings);
            init::run(home.unwrap_or(Path::new("."))).await?;
        }
        Command::Trace(args) => records::trace(&load(&file)?, args).await?,
        Command::Console(args) => console::run(&load(&file)?, args).await?,
        Command::Usage { since, json } => records::usage(&load(&file)?, since, json).await?,
        Command::Schedules => records::schedules(&load(&file)?).await?,
        Command::Pause { duration } => operations::pause(&load(&file)?, duration).await?,
        Command::Resume => operations::resume(&load(&file)?).await?,
        Command::Backup(args) => backup::backup(&load(&file)?, &args)?,
        Command::Restore(args) => backup::restore(&home_to_restore(named_settings), &args)?,
        Command::Versions(args) => versions::run(&load(&file)?, &args)?,
        Command::Health => match load(&file) {
            Ok(config) => operations::health(&config)?,
            Err(broken) => health::despite(broken, &file)?,
        },
        Command::Schema => screen::print(&format!("{:#}", config::schema())),
        Command::Completions { shell } => print_completions(shell),
        Command::StartFacts => start_facts::run(&load(&file)?),
    }
    Ok(ExitCode::SUCCESS)
}

fn settings_file(named: Option<&Path>) -> PathBuf {
    match named {
        Some(folder) if folder.is_dir() => folder.join(SETTINGS_FILE),
        Some(file) => file.to_owned(),
        None => default_settings_file(),
    }
}

/// The home need not exist yet, so only its ending tells a settings file from a folder.
fn home_to_restore(named: Option<&Path>) -> PathBuf {
    let is_file = |path: &Path| path.is_file() || !path.is_dir() && path.extension().is_some();
    match named {
        Some(file) if is_file(file) => file.with_file_name(""),
        Some(folder) => folder.to_owned(),
        None => PathBuf::new(),
    }
}

fn default_settings_file() -> PathBuf {
    let here = PathBuf::from(SETTINGS_FILE);
    if !here.exists()
        && let Some(folder) = dirs::config_dir()
    {
        let personal = folder.join("llamero").join(SETTINGS_FILE);
        if personal.exists() {
            return personal;
        }
    }
    here
}

/// From here on, the settings' secrets are masked in everything on stderr.
fn load(file: &Path) -> Result<Config, SettingsError> {
    let config = Config::load(file, Vec::new())?;
    logging::hide(&config.secrets);
    Ok(config)
}

fn print_completions(shell: Shell) {
    // clap_complete would offer hidden commands too.
    let all = Cli::command();
    let shown = all
        .get_subcommands()
        .filter(|command| !command.is_hide_set());
    let mut public = clap::Command::new("llamero")
        .version(env!("CARGO_PKG_VERSION"))
        .args(all.get_arguments())
        .subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut public, "llamero", &mut script);
    screen::print(String::from_utf8_lossy(&script).trim_end());
}

/// Resolves on SIGTERM or Ctrl-C. From this call on, neither ends the process by itself.
fn stop_signal() -> Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}
