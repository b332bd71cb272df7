//! `llamero init`

use std::{
    fs,
    io::{self, IsTerminal, Write},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use jiff::tz::TimeZone;
use url::Host;

use super::{
    SETTINGS_FILE,
    machine::{self, Memory, Suggestion},
    questions::{ask, ask_hidden},
    screen, starter,
};
use crate::{
    config,
    model::Hosts,
    util::{files, time},
};

const ENV_FILE: &str = ".env";
const PRIVATE_MODE: u32 = 0o600;
pub const ORDINARY_MODE: u32 = 0o666;

/// The names by which a container reaches an Ollama on its own machine.
const BESIDE_A_CONTAINER: [&str; 2] = ["ollama", "host.docker.internal"];
/// As the starter settings have it.
const TIME_ZONE_LINE: &str = "# timezone: Europe/Oslo";

pub async fn run(dir: &Path) -> Result<()> {
    let absolute = std::path::absolute(Path::new(".").join(dir))?;
    let home: PathBuf = absolute.components().collect();

    let mut settings = starter::SETTINGS.to_owned();
    let mut token = String::new();
    let is_interactive = io::stdin().is_terminal() && io::stderr().is_terminal();
    let is_new = !home.join(SETTINGS_FILE).exists();
    if is_new {
        let Suggestion { model, window } = suggest(&home);
        let model = if is_interactive {
            choose_model(&home, model).await?
        } else {
            model.to_owned()
        };
        let window_line = |window| format!("context_window: {window}");
        settings = settings
            .replace(machine::USUAL.model, &model)
            .replace(&window_line(machine::USUAL.window), &window_line(window));
    }
    if is_new && is_interactive {
        let zone = choose_zone()?;
        settings = settings.replace(TIME_ZONE_LINE, &format!("timezone: {zone}"));
        if !home.join(ENV_FILE).exists() {
            token = ask_hidden("Discord bot token (hidden; Enter to add it later): ")?;
        }
    }

    write_or_keep(&home, SETTINGS_FILE, &settings, ORDINARY_MODE)?;
    for (name, text) in starter::FILES {
        write_or_keep(&home, name, text, ORDINARY_MODE)?;
    }
    if !token.is_empty() {
        let variables = format!("DISCORD_BOT_TOKEN={token}\n");
        write_or_keep(&home, ENV_FILE, &variables, PRIVATE_MODE)?;
    }

    let token_step = if home.join(ENV_FILE).exists() {
        ""
    } else {
        "put DISCORD_BOT_TOKEN=… in .env, and "
    };
    screen::print(&format!(
        "\nThe home is {}. Try `llamero chat` there.\n\
         `llamero add` connects Home Assistant, a calendar and more.\n\
         For Discord, {token_step}run `llamero doctor` and `llamero run`.",
        home.display()
    ));
    Ok(())
}

/// This machine's memory says nothing of an Ollama on another.
fn suggest(home: &Path) -> Suggestion {
    let is_here = match config::default_host(home).base_url.host() {
        Some(Host::Domain(name)) => name == "localhost" || BESIDE_A_CONTAINER.contains(&name),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    };
    let Some(memory) = is_here.then(Memory::find).flatten() else {
        return machine::USUAL;
    };
    let suggestion = memory.suggestion();
    screen::print(&format!(
        "This machine has {}, which suits {} with a window of {}.",
        memory.describe(),
        suggestion.model,
        suggestion.window
    ));
    suggestion
}

fn write_or_keep(home: &Path, name: &str, text: &str, mode: u32) -> Result<()> {
    let path = home.join(name);
    match write_new(&path, text, mode) {
        Ok(()) => screen::print(&format!("wrote {name}")),
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
            screen::print(&format!("kept  {name}"));
        }
        Err(error) => bail!(files::unwritable(&path, &error)),
    }
    Ok(())
}

/// Fails if the file exists.
pub fn write_new(path: &Path, text: &str, mode: u32) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = fs::OpenOptions::new()
        .write(true)
        .create_new(true)
        .mode(mode)
        .open(path)?;
    let written = file.write_all(text.as_bytes());
    if written.is_err() {
        // Half a file would be kept by the next try.
        let _ = fs::remove_file(path);
    }
    written
}

async fn choose_model(home: &Path, suggested: &str) -> Result<String> {
    let installed = installed_models(home).await;
    if !installed.is_empty() {
        screen::complain("Ollama has these models:");
    }
    for (number, name) in (1..).zip(&installed) {
        screen::complain(&format!("  {number}. {name}"));
    }
    let question = format!("Model, by number or name [{suggested}, fetched if missing]: ");
    loop {
        let answer = ask(&question)?;
        if answer.is_empty() {
            return Ok(suggested.to_owned());
        }
        if let Some(model) = model_meant_by(&answer, &installed) {
            return Ok(model.to_owned());
        }
        screen::complain("That is neither a number from the list nor a model's name.");
    }
}

async fn installed_models(home: &Path) -> Vec<String> {
    let model = config::default_host(home);
    let host = Hosts::default().of(&model);
    match host.installed(&model).await {
        Ok(names) => names,
        Err(error) => {
            screen::complain(&error.to_string());
            Vec::new()
        }
    }
}

fn model_meant_by<'a>(answer: &'a str, installed: &'a [String]) -> Option<&'a str> {
    if let Ok(number) = answer.parse::<usize>() {
        let index = number.checked_sub(1)?;
        return installed.get(index).map(String::as_str);
    }
    let fits_a_name = |c: char| c.is_ascii_alphanumeric() || "._-:/".contains(c);
    if answer.chars().all(fits_a_name) {
        Some(answer)
    } else {
        None
    }
}

fn choose_zone() -> Result<String> {
    let system = zone_name(&TimeZone::system());
    loop {
        let answer = ask(&format!("Time zone [{system}]: "))?;
        let name = if answer.is_empty() { &system } else { &answer };
        match time::zone(name) {
            Ok(zone) => return Ok(zone_name(&zone)),
            Err(why) => screen::complain(&why),
        }
    }
}

fn zone_name(zone: &TimeZone) -> String {
    zone.iana_name().unwrap_or("UTC").to_owned()
}
