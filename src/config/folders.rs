//! The workspace and the data folder, and the paths that tools must keep away from.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    agents::{Agent, discovery},
    file::RuntimeFile,
    problem::{KeyLocation, Problem},
    sections::jobs,
    syntax::env::Env,
    tools::mcp_json,
};
use crate::util::files;

/// In the home.
pub const DEFAULT_DATA_DIR: &str = "data";
pub const OWNER_NOTES: &str = "MEMORY.md";
/// In the workspace. The first that has any text is used.
const INSTRUCTION_FILES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
/// Where other programs keep skills, in the home or the workspace.
const SKILL_FOLDERS: [&str; 2] = [".claude/skills", ".agents/skills"];
const SYSTEM_FOLDERS: [&str; 3] = ["/proc", "/sys", "/dev"];

/// The folders in which a home's files lie.
pub struct Folders {
    pub home: PathBuf,
    pub workspace: PathBuf,
    pub data_dir: PathBuf,
}

impl Folders {
    pub fn resolve(runtime: &RuntimeFile, at: &KeyLocation, env: &Env) -> Self {
        let folder = |key: &str, written: Option<&str>, default: &str| {
            let path = env.path(written.unwrap_or(default));
            at.key(key)
                .ok(path)
                .unwrap_or_else(|| env.home.join(default))
        };
        let workspace = folder("workspace", runtime.workspace.as_deref(), "workspace");
        let data_dir = folder("data_dir", runtime.data_dir.as_deref(), DEFAULT_DATA_DIR);

        let overlaps = env.home.starts_with(&workspace)
            || data_dir.starts_with(&workspace)
            || workspace.starts_with(&data_dir);
        if overlaps {
            at.key("workspace").error(format!(
                "{} overlaps the home or the data folder, so tools could read your secrets and \
                history. Give the workspace a folder of its own.",
                workspace.display()
            ));
        }
        Self {
            home: env.home.clone(),
            workspace,
            data_dir,
        }
    }

    /// Where shared skills are looked for by default. A collection has its skills among its agents.
    pub fn default_skills(&self) -> Vec<PathBuf> {
        let mut paths = vec![self.workspace.join("skills")];
        paths.extend(SKILL_FOLDERS.map(|folder| self.home.join(folder)));
        paths.extend(SKILL_FOLDERS.map(|folder| self.workspace.join(folder)));
        paths.extend(discovery::FOLDERS.map(|folder| self.home.join(folder)));
        paths
    }

    /// The paths that hold secrets or history.
    pub fn sealed(&self, settings_file: &Path, env: &Env) -> Vec<PathBuf> {
        let mut paths = vec![settings_file.to_owned(), self.data_dir.clone()];
        paths.extend(mcp_json::FILES.map(|name| self.home.join(name)));
        paths.extend(SYSTEM_FOLDERS.map(PathBuf::from));
        paths.extend(env.secret_files());
        real_paths(&paths)
    }

    /// The paths whose text ends up in a prompt.
    pub fn guarded<'a>(
        &self,
        agents: impl Iterator<Item = &'a Arc<Agent>>,
        shared_skills: &[PathBuf],
    ) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        paths.extend(discovery::FOLDERS.map(|folder| self.home.join(folder)));
        paths.push(self.home.join(jobs::FOLDER));
        paths.push(self.home.join(OWNER_NOTES));
        paths.extend(INSTRUCTION_FILES.map(|name| self.workspace.join(name)));
        for agent in agents {
            if let Some(skills_paths) = &agent.skills_paths {
                paths.extend_from_slice(skills_paths);
            }
            if let Some(prompt_file) = &agent.prompt_file {
                paths.push(prompt_file.clone());
            }
        }
        paths.extend_from_slice(shared_skills);
        real_paths(&paths)
    }

    /// The workspace's instructions for all agents, which are empty if it has none.
    pub fn instructions(&self, problems: &mut Vec<Problem>) -> String {
        for name in INSTRUCTION_FILES {
            let path = self.workspace.join(name);
            match self.read_in_workspace(&path) {
                Ok(text) if text.trim().is_empty() => {}
                Ok(text) => return text.trim().to_owned(),
                Err(error) => problems.push(Problem::skip(&path, format!("is skipped: {error}."))),
            }
        }
        String::new()
    }

    /// A command can make links in the workspace, and must not bring a secret into the prompt with
    /// one.
    fn read_in_workspace(&self, path: &Path) -> io::Result<String> {
        if !files::real_path(path).starts_with(&self.workspace) {
            return Err(io::Error::other("it links outside the workspace"));
        }
        files::read_optional(path)
    }
}

fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().map(|path| files::real_path(path)).collect()
}
