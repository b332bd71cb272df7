//! Definitions into agents, with nothing left to inherit.

use std::{path::PathBuf, sync::Arc, time::Duration};

use super::{
    definitions::{Definition, ORCHESTRATOR, SKIPPED},
    env::Env,
    file::{PermissionMode, Reply, SettingsFile},
    models::{Catalog, Model, Tuning},
    problem::KeyLocation,
    read::{List, Scalar},
    servers::{self, Servers},
    tool_lists::{KnownTools, Permissions, ToolList},
    values,
};
use crate::{
    domain::{tool_names, tool_pattern::Pattern},
    util::{coerce, files, text},
};

const PERSONA: &str =
    "You are llamero, a friendly assistant in a chat. Answer briefly and plainly.";

#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    pub description: String,
    pub prompt: String,
    pub prompt_file: Option<PathBuf>,
    pub model: Model,
    /// Set if it runs on the orchestrator's model, which `/model` can replace.
    pub follows: Option<Tuning>,
    pub tools: ToolList,
    /// None means the shared skills.
    pub skills_paths: Option<Vec<PathBuf>>,
    pub preloaded_skills: Vec<String>,
    pub memory: bool,
    pub max_turns: usize,
    pub timeout: Option<Duration>,
    pub mode: PermissionMode,
    pub background: bool,
    pub examples: Vec<String>,
    pub direct: bool,
    /// Its definition picks tools or servers for it, so its tasks are meant to need them.
    pub has_chosen_tools: bool,
}

pub struct Resolved {
    pub main: Arc<Agent>,
    pub subagents: Vec<Arc<Agent>>,
    pub permissions: Permissions,
}

pub struct Resolver<'a> {
    pub settings: &'a SettingsFile,
    pub root: &'a KeyLocation<'a>,
    pub env: &'a Env,
    pub catalog: &'a Catalog,
}

impl Resolver<'_> {
    pub fn resolve(&self, definitions: &[Definition], top_level: &Servers) -> Resolved {
        let names: Vec<String> = definitions
            .iter()
            .map(|definition| definition.name.clone())
            .collect();
        let own: Vec<Servers> = definitions
            .iter()
            .map(|definition| self.own_servers(definition, top_level))
            .collect();
        let claimed = |server: &Arc<_>| {
            own.iter()
                .flatten()
                .any(|(_, own)| own.as_ref().is_some_and(|own| Arc::ptr_eq(own, server)))
        };
        let shared: Servers = top_level
            .iter()
            .filter(|(_, server)| !server.as_ref().is_some_and(claimed))
            .cloned()
            .collect();
        let anywhere = KnownTools::new(&names, own.iter().chain([top_level]));
        let denied = anywhere.patterns(
            &self.settings.disallowed_tools,
            &self.root.key("disallowed_tools"),
        );
        let subagents = definitions
            .iter()
            .zip(&own)
            .filter_map(|(definition, own)| {
                let resolve = || {
                    self.subagent(
                        definition,
                        Self::tools(
                            definition,
                            &KnownTools::new(&names, [own, &shared]),
                            own,
                            &shared,
                            &denied,
                        ),
                    )
                };
                if definition.in_markdown {
                    definition.at.source.optional(SKIPPED, || Some(resolve()))
                } else {
                    Some(resolve())
                }
            });
        Resolved {
            subagents: subagents.map(Arc::new).collect(),
            main: Arc::new(self.orchestrator(
                &KnownTools::new(&names, [&shared]),
                &shared,
                &denied,
            )),
            permissions: Permissions::resolve(
                &self.settings.permissions,
                &anywhere,
                &self.root.key("permissions"),
            ),
        }
    }

    fn own_servers(
        &self,
        Definition { name, file, at, .. }: &Definition,
        top_level: &Servers,
    ) -> Servers {
        let mut own = Servers::new();
        for (at, claim) in servers::read(
            &file.mcp_servers,
            name,
            &at.key("mcp_servers"),
            self.env,
            &mut own,
        ) {
            match top_level.iter().find(|(name, _)| *name == claim) {
                Some(server) => own.push(server.clone()),
                None => at.warn(format!(
                    "`{claim}` is not a top-level MCP server. {}",
                    text::suggest(&claim, top_level.iter().map(|s| &s.0))
                )),
            }
        }
        own
    }

    fn orchestrator(&self, known: &KnownTools, servers: &Servers, denied: &[Pattern]) -> Agent {
        let SettingsFile {
            system_prompt,
            prompt_file,
            tools,
            ..
        } = self.settings;
        let mut list = ToolList {
            deny: denied.to_vec(),
            ..ToolList::default()
        };
        match tools {
            Some(tools) => list.allow = known.patterns(tools, &self.root.key("tools")),
            None => tool_names::CONVERSATION
                .iter()
                .chain(&tool_names::LEAN)
                .for_each(|tool| list.grant(tool)),
        }
        if !list
            .allow
            .iter()
            .any(|pattern| pattern.tool == tool_names::AGENT)
        {
            list.grant(tool_names::AGENT);
        }
        servers
            .iter()
            .filter_map(|(_, server)| server.as_ref())
            .for_each(|server| list.grant_server(server));
        let (prompt, prompt_file) =
            self.prompt(system_prompt.as_ref(), prompt_file.as_ref(), self.root);
        Agent {
            name: ORCHESTRATOR.to_owned(),
            description: String::new(),
            prompt: prompt.unwrap_or_else(|| PERSONA.to_owned()),
            prompt_file,
            model: self.catalog.main.clone(),
            follows: Some(Tuning::default()),
            tools: list,
            skills_paths: None,
            preloaded_skills: Vec::new(),
            memory: false,
            max_turns: self.max_turns(),
            timeout: None,
            mode: PermissionMode::Default,
            background: false,
            examples: Vec::new(),
            direct: false,
            has_chosen_tools: false,
        }
    }

    fn tools(
        Definition { file, at, .. }: &Definition,
        known: &KnownTools,
        own: &Servers,
        shared: &Servers,
        denied: &[Pattern],
    ) -> ToolList {
        let deny = [
            denied,
            &known.patterns(&file.disallowed_tools, &at.key("disallowed_tools")),
        ]
        .concat();
        let mut list = ToolList {
            deny,
            ..ToolList::default()
        };
        match &file.tools {
            Some(tools) => list.allow = known.patterns(tools, &at.key("tools")),
            None => tool_names::WORKING
                .iter()
                .chain(&["mcp__*"])
                .for_each(|tool| list.grant(tool)),
        }
        own.iter()
            .filter_map(|(_, server)| server.as_ref())
            .for_each(|server| list.grant_server(server));
        // A shared server that is skipped or hidden by one of its own must not be reached by name.
        let visible = shared
            .iter()
            .filter(|(name, _)| !own.iter().any(|(own, _)| own == name));
        visible
            .filter_map(|(_, server)| server.as_ref())
            .for_each(|server| list.share_server(server));
        let implied = [
            (tool_names::SKILL, file.skills_paths.is_some()),
            (
                tool_names::TODO_WRITE,
                file.permission_mode == PermissionMode::Plan,
            ),
            (tool_names::REMEMBER, memory(file.memory.as_ref(), at)),
        ];
        implied
            .iter()
            .filter(|(_, needed)| *needed)
            .for_each(|(tool, _)| list.grant(tool));
        list
    }

    fn subagent(&self, Definition { name, file, at, .. }: &Definition, tools: ToolList) -> Agent {
        let description = text::one_line(file.description.as_deref().unwrap_or_default());
        if description.is_empty() {
            at.key("description")
                .error("is missing. Say in a sentence when to delegate to this agent.");
        }
        if file.system_prompt.is_some() && file.prompt.is_some() {
            at.key("prompt")
                .error("is another name for `system_prompt`, which is set too. Keep one.");
        }
        let (prompt, prompt_file) = self.prompt(
            file.system_prompt.as_ref().or(file.prompt.as_ref()),
            file.prompt_file.as_ref(),
            at,
        );
        let window = values::window(file.context_window.as_ref(), &at.key("context_window"));
        let tuning = Tuning {
            window,
            temperature: file.temperature,
            effort: file.effort,
            tool_calling: file.tool_calling,
        };
        let own_model = self.own_model(file.model.as_deref(), &at.key("model"));
        Agent {
            name: name.clone(),
            prompt: prompt.unwrap_or_else(|| description.clone()),
            description,
            prompt_file,
            follows: own_model.is_none().then_some(tuning),
            model: own_model
                .unwrap_or_else(|| self.catalog.main.clone())
                .tuned(tuning),
            tools,
            skills_paths: file
                .skills_paths
                .as_ref()
                .map(|paths| self.skills_paths(paths, at)),
            preloaded_skills: file.skills.names().into_iter().map(str::to_owned).collect(),
            memory: memory(file.memory.as_ref(), at),
            max_turns: file.max_turns.unwrap_or(self.max_turns()),
            timeout: values::limit(file.timeout.as_ref(), &at.key("timeout")),
            mode: file.permission_mode,
            background: file.background,
            examples: file.examples.0.clone(),
            direct: file.reply == Reply::Direct,
            has_chosen_tools: file.tools.is_some() || !file.mcp_servers.0.is_null(),
        }
    }

    fn max_turns(&self) -> usize {
        self.settings.runtime.max_turns.unwrap_or(20)
    }

    fn own_model(&self, name: Option<&str>, at: &KeyLocation) -> Option<Model> {
        match at.ok(self.env.expand(name?))?.trim() {
            alias if self.catalog.aliases.contains_key(alias) => Some(self.catalog.named(alias)),
            "" | "inherit" => None,
            name @ ("sonnet" | "opus" | "haiku") => {
                at.warn(format!(
                    "`{name}` is not under `models`, so the orchestrator's model is used. Add that \
                    alias, or write `inherit`."
                ));
                None
            }
            name => Some(self.catalog.named(name)),
        }
    }

    fn prompt(
        &self,
        inline: Option<&String>,
        file: Option<&String>,
        at: &KeyLocation,
    ) -> (Option<String>, Option<PathBuf>) {
        let (inline, at) = (
            inline
                .map(|text| text.trim().to_owned())
                .filter(|text| !text.is_empty()),
            at.key("prompt_file"),
        );
        let Some(path) = file.and_then(|file| at.ok(self.env.path(file))) else {
            return (inline, None);
        };
        let read = match files::read_text(&path) {
            _ if inline.is_some() => {
                Err("is set, and so is a prompt (`system_prompt`, `prompt` or a Markdown body). Keep one.".to_owned())
            }
            Ok(text) if text.trim().is_empty() => Err(format!("{} is empty. Write the prompt in it.", path.display())),
            Ok(text) => Ok(text.trim().to_owned()),
            Err(error) => Err(format!(
                "{} cannot be read: {error}. Paths start from the folder of settings.yaml.",
                path.display()
            )),
        };
        (at.ok(read), Some(path))
    }

    pub fn skills_paths(&self, paths: &List, at: &KeyLocation) -> Vec<PathBuf> {
        let at = at.key("skills_paths");
        let paths: Vec<_> = paths
            .0
            .iter()
            .filter_map(|path| at.ok(self.env.path(path)))
            .collect();
        for missing in paths.iter().filter(|path| !path.exists()) {
            at.warn(format!(
                "{} does not exist. Create it with a SKILL.md inside, or remove the path.",
                missing.display()
            ));
        }
        paths
    }
}

fn memory(word: Option<&Scalar>, at: &KeyLocation) -> bool {
    word.is_some_and(|Scalar(word)| {
        let on = coerce::truth(word).or(["user", "project", "local"]
            .contains(&word.as_str())
            .then_some(true));
        at.key("memory")
            .ok(on.ok_or_else(|| format!("must be true or false, not `{word}`.")))
            .unwrap_or(false)
    })
}
