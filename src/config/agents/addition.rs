//! A subagent that is not in the home yet: the text of its file, and its lines for `.env`.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::{Value, json};

use super::{definitions, discovery};
use crate::{
    config::{
        Config, Problem, Server, SettingsError,
        file::AgentFile,
        problem::Source,
        syntax::{
            dotenv,
            env::Env,
            markdown,
            read::{self, UnknownKeys},
            yaml,
        },
        tools::servers::Servers,
    },
    domain::tool_names,
    util::{files, secrets::Secrets, text},
};

/// A new subagent with one MCP server. Nothing here writes to the home.
pub struct Addition {
    pub name: String,
    /// Where its definition goes.
    pub file: PathBuf,
    /// The home's `.env`.
    pub env_file: PathBuf,
    /// The variables that the home has now.
    env: Env,
    /// Those that `.env` must gain.
    variables: BTreeMap<String, String>,
}

impl Addition {
    /// Fails if the name will not do, or is taken.
    pub fn new(config: &Config, name: &str) -> Result<Self, String> {
        definitions::check_name(name).map_err(|why| format!("The name {why}"))?;
        let folder = config.home.join(discovery::FOLDERS[0]);
        let file = folder.join(format!("{name}.md"));
        if !markdown::is_own(&file) {
            return Err(format!(
                "{name}.md is not read as an agent. Choose another name."
            ));
        }
        if file.symlink_metadata().is_ok() {
            let file = file.display();
            return Err(format!(
                "{file} exists already. Delete it, or choose another name."
            ));
        }
        if let Ok(agent) = config.agent(name) {
            let taken = &agent.name;
            return Err(format!(
                "There is an agent `{taken}` already. Choose another name."
            ));
        }
        Ok(Self {
            name: name.to_owned(),
            file,
            env_file: config.home.join(dotenv::FILE),
            env: Env::load(&config.home, &mut Vec::new()),
            variables: BTreeMap::new(),
        })
    }

    /// What the environment or `.env` has under this name.
    pub fn variable(&self, name: &str) -> Result<Option<String>, String> {
        self.env.get(name)
    }

    /// The text as a setting must have it, so that nothing in it is taken for a variable.
    pub fn literal(text: &str) -> String {
        text.replace('$', "$$")
    }

    /// Keeps the value in `.env`, and returns how a setting refers to it. A name that stands for
    /// another value gets a number.
    pub fn secret(&mut self, wanted_name: &str, value: &str) -> String {
        let is_free = |name: &str| {
            let current = match self.variables.get(name) {
                Some(new) => Ok(Some(new.clone())),
                None => self.env.get(name),
            };
            current.is_ok_and(|current| current.is_none_or(|current| current == value))
        };
        let mut name = wanted_name.to_owned();
        let mut number = 1;
        while !is_free(&name) {
            number += 1;
            name = format!("{wanted_name}_{number}");
        }
        // The bot may be started without this command's environment.
        let lasting = Env::new(
            &self.env.home,
            dotenv::read(&self.env_file, &mut Vec::new()),
        );
        if lasting.get(&name) != Ok(Some(value.to_owned())) {
            self.variables.insert(name.clone(), value.to_owned());
        }
        format!("${{{name}}}")
    }

    /// The agent's file. It has no tools but those of the server.
    pub fn markdown(
        &self,
        description: &str,
        server: &Value,
        prompt: &str,
    ) -> Result<String, serde_yaml::Error> {
        let fields = serde_yaml::to_string(&json!({
            "name": self.name,
            "description": text::one_line(description),
            "tools": [tool_names::ASK_USER_QUESTION],
            "mcp_servers": [server],
        }))?;
        Ok(format!("---\n{fields}---\n{prompt}\n"))
    }

    /// The server as the bot would read it from that file, with the secrets that it has.
    pub fn server(&self, markdown: &str) -> Result<(Arc<Server>, Secrets), SettingsError> {
        let env = Env::load(&self.env.home, &mut Vec::new()).with(self.variables.clone());
        let (front, _) = markdown::front_matter(markdown).unwrap_or_default();
        let source = Source::new(&self.file, &front);
        let server = self.first_server(&source, &env);
        let secrets = env.into_secrets();
        let mut problems = source.take_problems();
        for problem in &mut problems {
            problem.message = secrets.mask(&problem.message);
        }
        match server {
            Some(server) => Ok((server, secrets)),
            None => Err(SettingsError(problems)),
        }
    }

    fn first_server(&self, source: &Source, env: &Env) -> Option<Arc<Server>> {
        let at = source.root();
        let file: AgentFile = read::typed(yaml::parse(source)?, &at, UnknownKeys::Refuse)?;
        let mut servers = Servers::default();
        servers.read(&file.mcp_servers, &self.name, &at.key("mcp_servers"), env);
        servers.usable().next().cloned()
    }

    /// The whole new text of `.env`. None if it needs no change.
    pub fn env_text(&self) -> Result<Option<String>, SettingsError> {
        if self.variables.is_empty() {
            return Ok(None);
        }
        let old = files::read_optional(&self.env_file)
            .map_err(|error| failure(&self.env_file, format!("cannot be read: {error}.")))?;
        let new = dotenv::extended(&old, &self.variables);
        new.map(Some).map_err(|why| failure(&self.env_file, why))
    }
}

fn failure(file: &Path, why: String) -> SettingsError {
    SettingsError(vec![Problem::error(file, why)])
}
