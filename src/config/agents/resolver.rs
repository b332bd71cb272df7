//! Definitions into agents.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Agent,
    broken_files::Withheld,
    definitions::{Definition, ORCHESTRATOR, SKIPPED},
};
use crate::{
    config::{
        file::{PermissionMode, Reply, SettingsFile},
        models::{Model, Tuning, catalog::Catalog},
        problem::KeyLocation,
        sections::documents,
        syntax::{
            env::Env,
            read::{List, Scalar},
            values,
        },
        tools::{
            agent_tools::AgentTools, path_rules::PathRules, permissions::Permissions,
            servers::Servers, tool_lists::ToolList,
        },
    },
    util::{coerce, files, text},
};

const DEFAULT_PERSONA: &str =
    "You are llamero, a friendly assistant in a chat. Answer briefly and plainly.";
const DEFAULT_MAX_TURNS: usize = 20;
/// What Claude Code's agent files have under `memory`. Here each just turns it on.
const MEMORY_SCOPES: [&str; 3] = ["user", "project", "local"];

/// All agents, and the rules that hold for their tools.
pub struct Resolved {
    pub main: Arc<Agent>,
    pub subagents: Vec<Arc<Agent>>,
    pub permissions: Permissions,
    /// The `skills_paths` of agents whose files have a mistake.
    pub withheld_skills: Vec<PathBuf>,
    /// Their folders of documents.
    pub withheld_documents: Vec<PathBuf>,
}

/// Makes agents from definitions and what the settings let them inherit.
pub struct Resolver<'a> {
    pub settings: &'a SettingsFile,
    pub root: &'a KeyLocation<'a>,
    pub env: &'a Env,
    pub catalog: &'a Catalog,
    pub workspace: &'a Path,
}

/// An agent's instructions, if it has any, and the file that is named for them.
struct Prompt {
    text: Option<String>,
    file: Option<PathBuf>,
}

impl Resolver<'_> {
    pub fn resolve(
        &self,
        definitions: &[Definition],
        top_level: &Servers,
        withheld: Withheld,
    ) -> Resolved {
        let paths = PathRules {
            workspace: self.workspace,
            env: self.env,
        };
        let tools = AgentTools::new(
            self.settings,
            self.root,
            definitions,
            top_level,
            &withheld.servers,
            paths,
        );
        let mut withheld_skills = withheld.skills_paths;
        let mut withheld_documents = withheld.documents;
        let mut subagents = Vec::new();
        for (index, definition) in definitions.iter().enumerate() {
            let resolve = || {
                let memory = has_memory(definition);
                let tools = tools.of_subagent(index, definition, memory);
                self.subagent(definition, tools, memory)
            };
            let agent = if definition.path.is_some() {
                definition.at.source.optional(SKIPPED, || Some(resolve()))
            } else {
                Some(resolve())
            };
            if let Some(agent) = agent {
                subagents.push(Arc::new(agent));
                continue;
            }
            if let Some(List(paths)) = &definition.file.skills_paths {
                withheld_skills.extend(paths.iter().filter_map(|path| self.env.path(path).ok()));
            }
            if let Some(written) = &definition.file.documents {
                let paths = written.entries().map(|(path, _)| self.env.path(path));
                withheld_documents.extend(paths.flatten());
            }
        }
        Resolved {
            subagents,
            main: Arc::new(self.orchestrator(tools.of_orchestrator())),
            permissions: tools.permissions(),
            withheld_skills,
            withheld_documents,
        }
    }

    /// The folders under the `skills_paths` key of `at`. A missing one is kept, with a warning.
    pub fn skills_paths(&self, written: &List, at: &KeyLocation) -> Vec<PathBuf> {
        let at = at.key("skills_paths");
        let mut paths = Vec::new();
        for text in &written.0 {
            if let Some(path) = at.ok(self.env.path(text)) {
                paths.push(path);
            }
        }
        for missing in paths.iter().filter(|path| !path.exists()) {
            at.warn(format!(
                "{} does not exist. Create it with a SKILL.md inside, or remove the path.",
                missing.display()
            ));
        }
        paths
    }

    fn orchestrator(&self, tools: ToolList) -> Agent {
        let inline = self.settings.system_prompt.as_deref();
        let prompt = self.prompt(inline, self.settings.prompt_file.as_deref(), self.root);
        Agent {
            name: ORCHESTRATOR.to_owned(),
            description: String::new(),
            prompt: prompt.text.unwrap_or_else(|| DEFAULT_PERSONA.to_owned()),
            prompt_file: prompt.file,
            model: self.catalog.main.clone(),
            follows: Some(Tuning::default()),
            tools,
            skills_paths: None,
            documents: None,
            preloaded_skills: Vec::new(),
            memory: false,
            keeps_history: false,
            max_turns: self.max_turns(),
            timeout: None,
            mode: PermissionMode::Default,
            background: false,
            examples: Vec::new(),
            direct: false,
            has_chosen_tools: false,
            depth: 0,
        }
    }

    fn subagent(&self, definition: &Definition, tools: ToolList, memory: bool) -> Agent {
        let Definition { name, file, at, .. } = definition;
        let description = text::one_line(file.description.as_deref().unwrap_or_default());
        if description.is_empty() {
            at.key("description")
                .error("is missing. Say in a sentence when to delegate to this agent.");
        }
        let body = Some(definition.body).filter(|body| !body.is_empty());
        let system_prompt = body.or(file.system_prompt.as_deref());
        if system_prompt.is_some() && file.prompt.is_some() {
            at.key("prompt")
                .error("is another name for `system_prompt`, which is set too. Keep one.");
        }
        let inline = system_prompt.or(file.prompt.as_deref());
        let prompt = self.prompt(inline, file.prompt_file.as_deref(), at);

        let tuning = Tuning {
            window: values::window(file.context_window.as_ref(), &at.key("context_window")),
            temperature: file.temperature,
            effort: file.effort,
            tool_calling: file.tool_calling,
        };
        let (model, follows) = match self.own_model(file.model.as_deref(), &at.key("model")) {
            Some(own) => (own, None),
            None => (self.catalog.main.clone(), Some(tuning)),
        };
        let mut skills_paths = None;
        if let Some(written) = &file.skills_paths {
            skills_paths = Some(self.skills_paths(written, at));
        }
        let mut own_documents = None;
        if let Some(written) = &file.documents {
            own_documents = Some(documents::folders(written, at, self.env));
        }
        Agent {
            name: name.clone(),
            prompt: prompt.text.unwrap_or_else(|| description.clone()),
            description,
            prompt_file: prompt.file,
            model: model.tuned(tuning),
            follows,
            tools,
            skills_paths,
            documents: own_documents,
            preloaded_skills: file.skills.names().into_iter().map(str::to_owned).collect(),
            memory,
            keeps_history: file.keeps_history,
            max_turns: file.max_turns.unwrap_or(self.max_turns()),
            timeout: values::limit(file.timeout.as_ref(), &at.key("timeout")),
            mode: file.permission_mode,
            background: file.background,
            examples: file.examples.0.clone(),
            direct: file.reply == Reply::Direct,
            has_chosen_tools: file.tools.is_some()
                || file.documents.is_some()
                || !file.mcp_servers.0.is_null(),
            depth: definition.depth(),
        }
    }

    fn max_turns(&self) -> usize {
        self.settings.runtime.max_turns.unwrap_or(DEFAULT_MAX_TURNS)
    }

    /// None means the orchestrator's.
    fn own_model(&self, written: Option<&str>, at: &KeyLocation) -> Option<Model> {
        let expanded = at.ok(self.env.expand(written?))?;
        let name = expanded.trim();
        if let Some(model) = self.catalog.aliases.get(name) {
            return Some(model.clone());
        }
        match name {
            "" | "inherit" => None,
            "sonnet" | "opus" | "haiku" => {
                at.warn(format!(
                    "`{name}` is not under `models`, so the orchestrator's model is used. Add that \
                    alias, or write `inherit`."
                ));
                None
            }
            _ => Some(self.catalog.named(name)),
        }
    }

    fn prompt(&self, inline: Option<&str>, file: Option<&str>, at: &KeyLocation) -> Prompt {
        let at = at.key("prompt_file");
        let inline = match inline.map(str::trim) {
            None | Some("") => None,
            Some(text) => Some(text.to_owned()),
        };
        let path = match file {
            Some(file) => at.ok(self.env.path(file)),
            None => None,
        };
        let text = match (inline, &path) {
            (inline, None) => inline,
            (None, Some(path)) => at.ok(read_prompt(path)),
            (Some(_), Some(_)) => {
                at.error(
                    "is set, and so is a prompt (`system_prompt`, `prompt` or a Markdown body). \
                    Keep one.",
                );
                None
            }
        };
        Prompt { text, file: path }
    }
}

fn read_prompt(path: &Path) -> Result<String, String> {
    let shown = path.display();
    match files::read_text(path) {
        Ok(text) if text.trim().is_empty() => {
            Err(format!("{shown} is empty. Write the prompt in it."))
        }
        Ok(text) => Ok(text.trim().to_owned()),
        Err(error) => Err(format!(
            "{shown} cannot be read: {error}. Paths start from the folder of settings.yaml."
        )),
    }
}

fn has_memory(definition: &Definition) -> bool {
    let Some(Scalar(word)) = &definition.file.memory else {
        return false;
    };
    match coerce::truth(word) {
        Some(is_on) => is_on,
        None if MEMORY_SCOPES.contains(&word.as_str()) => true,
        None => {
            let message = format!("must be true or false, not `{word}`.");
            definition.at.key("memory").error(message);
            false
        }
    }
}
