//! `llamero init`

use std::{
    fs,
    io::{self, IsTerminal, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Result, anyhow};
use rustix::termios::{self, LocalModes, OptionalActions};

use super::{screen, starter};
use crate::{
    config,
    model::Hosts,
    util::{files, time},
};

const DEFAULT_MODEL: &str = "qwen3.5:4b";

pub async fn run(dir: &Path) -> Result<()> {
    let home: PathBuf = std::path::absolute(Path::new(".").join(dir))?
        .components()
        .collect();
    let (mut settings, mut token) = (starter::SETTINGS.to_owned(), String::new());
    if io::stdin().is_terminal()
        && io::stderr().is_terminal()
        && !home.join("settings.yaml").exists()
    {
        settings = settings.replace(DEFAULT_MODEL, &choose_model(&home).await?);
        settings = settings.replace(
            "# timezone: Europe/Oslo",
            &format!("timezone: {}", choose_zone()?),
        );
        if !home.join(".env").exists() {
            token = ask_hidden("Discord bot token (hidden; Enter to add it later): ")?;
        }
    }
    let env = (!token.is_empty()).then(|| format!("DISCORD_BOT_TOKEN={token}\n"));
    let all = [("settings.yaml", settings.as_str())]
        .into_iter()
        .chain(starter::FILES.iter().copied())
        .chain(env.as_deref().map(|env| (".env", env)));
    for (name, text) in all {
        let path = home.join(name);
        match write_new(&path, text, if name == ".env" { 0o600 } else { 0o666 }) {
            Ok(()) => screen::print(&format!("wrote {name}")),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                screen::print(&format!("kept  {name}"))
            }
            Err(error) => return Err(anyhow!(files::unwritable(&path, &error))),
        }
    }
    let token_step = if home.join(".env").exists() {
        ""
    } else {
        "put DISCORD_BOT_TOKEN=… in .env, and "
    };
    screen::print(&format!(
        "\nThe home is {}. Try `llamero chat` there.\nFor Discord, {token_step}run `llamero doctor` and `llamero run`.",
        home.display()
    ));
    Ok(())
}

fn write_new(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = fs::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)?;
    // Half a file would be kept by the next try.
    file.write_all(text.as_bytes())
        .inspect_err(|_| drop(fs::remove_file(path)))
}

async fn choose_model(home: &Path) -> Result<String> {
    let host = config::default_host(home);
    let installed = Hosts::default()
        .of(&host)
        .installed(&host)
        .await
        .inspect_err(|why| screen::complain(&why.to_string()))
        .unwrap_or_default();
    if !installed.is_empty() {
        screen::complain("Ollama has these models:");
    }
    for (n, name) in (1..).zip(&installed) {
        screen::complain(&format!("  {n}. {name}"));
    }
    loop {
        let answer = ask(&format!(
            "Model, by number or name [{DEFAULT_MODEL}, fetched if missing]: "
        ))?;
        match answer
            .parse::<usize>()
            .map(|n| installed.get(n.wrapping_sub(1)))
        {
            Ok(Some(name)) => return Ok(name.clone()),
            Err(_) if answer.is_empty() => return Ok(DEFAULT_MODEL.to_owned()),
            Err(_)
                if answer
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "._-:/".contains(c)) =>
            {
                return Ok(answer);
            }
            _ => screen::complain("That is neither a number from the list nor a model's name."),
        }
    }
}

fn choose_zone() -> Result<String> {
    let system = jiff::tz::TimeZone::system()
        .iana_name()
        .unwrap_or("UTC")
        .to_owned();
    loop {
        let answer = ask(&format!("Time zone [{system}]: "))?;
        match time::zone(if answer.is_empty() { &system } else { &answer }) {
            Ok(zone) => return Ok(zone.iana_name().unwrap_or("UTC").to_owned()),
            Err(why) => screen::complain(&why),
        }
    }
}

fn ask(question: &str) -> io::Result<String> {
    let mut answer = String::new();
    io::stderr().write_all(question.as_bytes())?;
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

fn ask_hidden(question: &str) -> io::Result<String> {
    let shown = termios::tcgetattr(io::stdin())?;
    let mut hidden = shown.clone();
    hidden.local_modes = (shown.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &hidden)?;
    let answer = ask(question);
    termios::tcsetattr(io::stdin(), OptionalActions::Now, &shown)?;
    answer
}
