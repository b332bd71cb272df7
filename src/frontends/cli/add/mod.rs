//! `llamero add`: tries an MCP server, and gives it a subagent of its own.

mod own_server;
mod values;

use std::{collections::HashMap, fs, sync::Arc};

use anyhow::{Error, Result, anyhow, bail};
use itertools::Itertools;
use serde_json::{Value, json};

use self::values::Given;
use super::{init, screen};
use crate::{
    config::{
        self, Addition, Config,
        catalogue::{self, Entry, Need},
    },
    engine::insight::tool_tables,
    mcp::{Listing, Servers},
    util::{files, logging, text},
};

const PROMPT: &str = "You do what is asked with your tools. Look things up before you answer or \
    change them, and say briefly what you found or did.";
const COMMAND_ADVICE: &str = "Check the command, and give it its variables with --env.";
const URL_ADVICE: &str = "Check the address, and give it its key with --header. A server that \
    needs a login must be written into an agent's file first: see docs/mcp.md.";

#[derive(clap::Args)]
pub struct Args {
    /// The new subagent's name, or one from the catalogue [default: list the catalogue]
    name: Option<String>,
    /// The address of a streamable HTTP server
    #[arg(long, requires = "name", conflicts_with = "command")]
    url: Option<String>,
    /// A header for that server, as `Name: value`, or `Name` to be asked; may be repeated
    #[arg(long = "header", value_name = "HEADER", requires = "url", value_parser = Given::header)]
    headers: Vec<Given>,
    /// A variable for a command, or a value that the catalogue asks for; may be repeated
    #[arg(long = "env", value_name = "NAME[=VALUE]", value_parser = Given::variable)]
    variables: Vec<Given>,
    /// What tells the orchestrator when to use it [default: drafted from its tools]
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// What members may do without an owner's approval [default: ask]
    #[arg(long, value_parser = ["ask", "read", "use"])]
    members: Option<String>,
    /// The command that starts a stdio server
    #[arg(last = true, requires = "name")]
    command: Vec<String>,
}

/// A server that has not been tried yet.
struct Candidate {
    /// Its entry in `mcp_servers`.
    settings: Value,
    description: Option<String>,
    /// What to check if it does not work.
    advice: String,
}

pub async fn run(config: &Config, args: Args) -> Result<()> {
    let Some(name) = &args.name else {
        print_catalogue();
        return Ok(());
    };
    let mut addition = Addition::new(config, name).map_err(Error::msg)?;
    let mut candidate = candidate(&mut addition, &args)?;
    candidate.settings["name"] = json!(name);
    if let Some(members) = &args.members {
        candidate.settings["members"] = json!(members);
    }
    let env_text = addition.env_text()?;

    let draft = addition.markdown(name, &candidate.settings, PROMPT)?;
    let (server, mut secrets) = addition.server(&draft)?;
    secrets.extend(&config.secrets);
    logging::hide(&secrets);
    screen::complain(&format!("Trying {name}…"));
    let listing = try_out(config, &server).await.map_err(|why| {
        let advice = &candidate.advice;
        anyhow!("{name} does not work, so nothing was written: {why}\n{advice}")
    })?;
    screen::print(&secrets.mask(&tool_tables::of_listing(&listing)));

    let chosen = args.description.filter(|text| !text.trim().is_empty());
    let description = chosen
        .or(candidate.description)
        .unwrap_or_else(|| secrets.mask(&tool_tables::drafted_description(name, &listing)));
    let markdown = addition.markdown(&description, &candidate.settings, PROMPT)?;
    write(&addition, &markdown, env_text.as_deref())?;
    screen::print(&format!(
        "\nThe orchestrator chooses {name} by this description, which you can edit in its file:\n  \
         {description}\nTry `llamero ask --agent {name} \"…\"`. A running bot gets it with /reload."
    ));
    Ok(())
}

fn print_catalogue() {
    let entries = catalogue::entries().into_iter();
    let rows = entries.map(|it| [it.name, it.description]).collect_vec();
    screen::print(&text::columns(&rows));
    screen::print("\nAdd one with `llamero add NAME`, or any other with --url URL or -- COMMAND.");
}

fn candidate(addition: &mut Addition, args: &Args) -> Result<Candidate> {
    let own = |settings, advice: &str| Candidate {
        settings,
        description: None,
        advice: advice.to_owned(),
    };
    if let [program, rest @ ..] = &args.command[..] {
        let settings = own_server::of_command(addition, program, rest, &args.variables)?;
        return Ok(own(settings, COMMAND_ADVICE));
    }
    let entries = catalogue::entries();
    let entry = entries.iter().find(|entry| entry.name == addition.name);
    let Some(url) = &args.url else {
        let Some(entry) = entry else {
            let name = &addition.name;
            let suggestion = text::suggest(name, entries.iter().map(|entry| &entry.name));
            bail!(
                "The catalogue has no `{name}`. {suggestion} Any other server needs --url URL or \
                 -- COMMAND."
            );
        };
        return from_catalogue(addition, entry, &args.variables);
    };
    if let Some(entry) = entry.filter(|_| args.headers.is_empty())
        && let Some(need) = entry.need_met_by(url)
    {
        let mut given = args.variables.clone();
        given.push(Given {
            name: need.to_owned(),
            value: Some(url.clone()),
        });
        return from_catalogue(addition, entry, &given);
    }
    if !args.variables.is_empty() {
        bail!("A server at an address gets no variables. Give it its key with --header.");
    }
    Ok(own(
        own_server::at_url(addition, url, &args.headers)?,
        URL_ADVICE,
    ))
}

fn from_catalogue(addition: &mut Addition, entry: &Entry, given: &[Given]) -> Result<Candidate> {
    let names = entry
        .needs
        .iter()
        .map(|need| need.name.as_str())
        .collect_vec();
    if let Some(odd) = given.iter().find(|it| !names.contains(&it.name.as_str())) {
        let suggestion = text::suggest(&odd.name, names);
        bail!("{} takes no value {}. {suggestion}", entry.name, odd.name);
    }
    let mut settings = HashMap::new();
    for need in &entry.needs {
        let value = value_for(addition, need, given)?;
        settings.insert(
            need.name.as_str(),
            need.setting(addition, &value).map_err(Error::msg)?,
        );
    }
    Ok(Candidate {
        settings: entry.server(&settings),
        description: Some(entry.description.clone()),
        advice: entry.advice.clone(),
    })
}

fn value_for(addition: &Addition, need: &Need, given: &[Given]) -> Result<String> {
    let flag = given.iter().rfind(|it| it.name == need.name);
    match flag.and_then(|flag| flag.value.clone()) {
        Some(value) => Ok(value),
        None => values::find(addition, &need.name, &need.question, need.is_secret()),
    }
}

/// What the server offers, or why it is of no use.
async fn try_out(config: &Config, settings: &Arc<config::Server>) -> Result<Arc<Listing>, String> {
    let stopped = super::stop_signal().map_err(|error| error.to_string())?;
    let servers = Servers::default();
    let server = servers.get(settings, &config.data_dir);
    let listing = tokio::select! {
        listing = server.listing() => server.failure().map_or(Ok(listing), Err),
        () = stopped => Err("it was interrupted.".to_owned()),
    };
    servers.stop().await;
    let listing = listing?;
    if listing.tools.is_empty() && !listing.has_resources {
        return Err("it has neither tools nor resources.".to_owned());
    }
    Ok(listing)
}

/// Both files, or neither.
fn write(addition: &Addition, markdown: &str, env_text: Option<&str>) -> Result<()> {
    let Addition { file, env_file, .. } = addition;
    init::write_new(file, markdown, init::ORDINARY_MODE)
        .map_err(|error| Error::msg(files::unwritable(file, &error)))?;
    if let Some(text) = env_text {
        if let Err(error) = files::write_atomically(env_file, text.as_bytes()) {
            let _ = fs::remove_file(file);
            bail!(files::unwritable(env_file, &error));
        }
        screen::print(&format!("wrote {}", env_file.display()));
    }
    screen::print(&format!("wrote {}", file.display()));
    Ok(())
}
