//! `llamero console`

use anyhow::{Result, bail};

use super::screen;
use crate::{
    config::Config,
    engine::{records::Records, upkeep::instance_lock},
};

/// What `console` is asked for.
#[derive(clap::Args)]
pub struct Args {
    /// Sign out every browser instead
    #[arg(long)]
    sign_out: bool,
}

pub async fn run(config: &Config, args: Args) -> Result<()> {
    if args.sign_out {
        let passes = Records::open(config).await?.passes();
        passes.revoke_all().await?;
        screen::print("Every browser is signed out, and unused links no longer work.");
        return Ok(());
    }
    let Some((host, port)) = config
        .http
        .listen
        .as_ref()
        .and_then(|it| it.rsplit_once(':'))
    else {
        bail!(
            "The console is off, because nothing listens. Set `http.listen` to 127.0.0.1:8787 in \
             {}, and restart the bot.",
            config.file.display()
        );
    };

    let passes = Records::open(config).await?.passes();
    let path = passes.new_link().await?;
    screen::print(&format!("http://{}:{port}{path}", reachable(host)));
    screen::complain("This link works once, for five minutes. Whoever opens it sees everything.");
    if port == "0" {
        screen::complain("Put in the port from the bot's log, since the system chooses it.");
    }
    if !config.http.hosts.is_empty() {
        let names = config.http.hosts.join(" or ");
        screen::complain(&format!("From another machine, use its path on {names}."));
    }
    if !instance_lock::is_locked(&config.data_dir) {
        screen::complain("The bot is not running. Start it with `llamero run` first.");
    }
    Ok(())
}

/// A browser cannot go to every address at once.
fn reachable(host: &str) -> &str {
    match host {
        "0.0.0.0" => "127.0.0.1",
        "[::]" => "[::1]",
        host => host,
    }
}
