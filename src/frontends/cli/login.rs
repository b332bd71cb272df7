//! `llamero login`

use std::{sync::Arc, time::Duration};

use anyhow::{Error, Result, bail};
use itertools::Itertools;
use tokio::{sync::mpsc, time::timeout};

use super::screen;
use crate::{
    config::{Config, Server, Transport},
    mcp::{
        Servers,
        login::{Login, Options, PendingLogin, Visitor},
    },
    util::{text, time},
};

const PATIENCE: Duration = Duration::from_mins(10);
const NOT_THE_ANSWER: &str = "That is not the address that this login ends at. Open the link, \
    allow access, and paste the whole address of the last page.";

#[derive(clap::Args)]
pub struct Args {
    /// The server's name in the settings
    server: String,
    /// Whose server, if several agents have one of this name
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// An OAuth app that you registered, or the URL of its metadata document
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// That app's secret
    #[arg(long, value_name = "SECRET")]
    #[arg(env = "LLAMERO_CLIENT_SECRET", hide_env_values = true)]
    client_secret: Option<String>,
    /// The port on 127.0.0.1 that the browser is sent back to [default: any]
    #[arg(long)]
    port: Option<u16>,
    /// Ask for this scope, in place of what the server suggests; may be repeated
    #[arg(long = "scope", value_name = "SCOPE")]
    scopes: Vec<String>,
    /// Delete the stored login
    #[arg(long)]
    forget: bool,
}

pub async fn run(config: &Config, args: Args) -> Result<()> {
    let server = find_server(config, &args)?;
    let name = &server.name;
    let Some(login) = Login::of(server, &config.data_dir) else {
        match server.transport {
            Transport::Stdio { .. } => bail!(
                "{name} is a program on this machine, and only a server with a `url` has a login. \
                 Give it its key under `env`."
            ),
            Transport::Http { .. } => bail!(
                "{name} has an `Authorization` header, which takes the place of a login. Remove \
                 it from `headers` first."
            ),
        }
    };
    if args.forget {
        if login.forget().await.map_err(Error::msg)? {
            screen::print(&format!("Forgot the login to {name}."));
        } else {
            screen::print(&format!("There is no login to {name}."));
        }
        return Ok(());
    }

    let options = Options {
        client_id: args.client_id,
        client_secret: args.client_secret,
        port: args.port,
        scopes: args.scopes,
    };
    let pending = PendingLogin::begin(server, login, options).await;
    authorize(name, pending.map_err(Error::msg)?).await?;
    confirm(config, server).await
}

fn find_server<'a>(config: &'a Config, args: &Args) -> Result<&'a Arc<Server>> {
    let agents = match &args.agent {
        Some(name) => vec![config.agent(name).map_err(Error::msg)?],
        None => config.agents().collect(),
    };
    let servers = || agents.iter().flat_map(|agent| &agent.tools.servers);
    let name = &args.server;
    let named: Vec<_> = servers().filter(|server| server.name == *name).collect();
    let Some(first) = named.first() else {
        let advice = text::suggest(name, servers().map(|server| &server.name).unique());
        bail!(
            "There is no MCP server `{name}`. {advice} `llamero check` names any that is skipped."
        );
    };
    let mut transports = named.iter().map(|server| &server.transport);
    if !transports.all_equal() {
        let owners = named.iter().map(|server| &server.owner).unique().join(", ");
        bail!("Several agents have a server `{name}`: {owners}. Choose one with `--agent NAME`.");
    }
    Ok(first)
}

async fn authorize(name: &str, mut pending: PendingLogin) -> Result<()> {
    let link = &pending.link;
    screen::print(&format!(
        "To log in to {name}, open this link in a browser:\n\n{link}\n\nIf the browser is on \
         another machine, it ends on a page that does not load.\nPaste that page's address here."
    ));
    let Ok((address, visitor)) = timeout(PATIENCE, answer(&mut pending)).await else {
        let patience = time::short(PATIENCE);
        bail!("Nobody logged in within {patience}. Run this again for a new link.");
    };
    let outcome = pending.finish(&address).await;
    if let Some(visitor) = visitor {
        let page = match outcome {
            Ok(()) => "llamero is logged in. You can close this page.",
            Err(_) => "The login failed. The terminal says why.",
        };
        visitor.show(outcome.is_ok(), page).await;
    }
    outcome.map_err(Error::msg)
}

/// The address that the link ended at, and the browser if it came by itself.
async fn answer(pending: &mut PendingLogin) -> (String, Option<Visitor>) {
    let mut pasted = typed_lines();
    loop {
        tokio::select! {
            visitor = pending.next_visitor() => {
                if pending.is_answered_by(&visitor.address) {
                    return (visitor.address.clone(), Some(visitor));
                }
                visitor.show(false, "This is not the login that llamero waits for.").await;
            }
            Some(line) = pasted.recv() => {
                if pending.is_answered_by(&line) {
                    return (line, None);
                }
                if !line.trim().is_empty() {
                    screen::complain(NOT_THE_ANSWER);
                }
            }
        }
    }
}

fn typed_lines() -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel(1);
    std::thread::spawn(move || {
        for line in std::io::stdin().lines().map_while(Result::ok) {
            if sender.blocking_send(line).is_err() {
                return;
            }
        }
    });
    receiver
}

/// Connects as the bot would.
async fn confirm(config: &Config, settings: &Arc<Server>) -> Result<()> {
    let servers = Servers::default();
    let server = servers.get(settings, &config.data_dir);
    let listing = server.listing().await;
    let failure = server.failure();
    servers.stop().await;
    let name = &settings.name;
    if let Some(why) = failure {
        bail!("The login is saved, but {name} still fails: {why}");
    }
    let tools = text::plural(listing.tools.len(), "tool");
    screen::print(&format!(
        "Logged in to {name}, which has {tools}. A running bot needs no restart."
    ));
    Ok(())
}
