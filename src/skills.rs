//! Finds skills in the Agent Skills format: a folder with a SKILL.md.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;

use crate::{
    config::{self, Problem, SKILL_MANIFEST},
    util::{
        files, text,
        tree::{self, Folder},
    },
};

/// What Claude Code's skills write for their own folder.
const FOLDER_VARIABLE: &str = "${CLAUDE_SKILL_DIR}";
const MAX_NAMED_FILES: usize = 30;
// The format's own limits. The name and the description stand in every prompt.
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Instructions that an agent loads when a task calls for them.
#[derive(Debug, PartialEq, Eq)]
pub struct Skill {
    pub name: String,
    /// One line that tells an agent when to load it.
    pub description: String,
    /// The text below the front matter.
    pub body: String,
    /// The real path of the folder that holds it and its other files.
    pub folder: PathBuf,
    /// It can only be preloaded.
    pub is_manual: bool,
    /// How many folders below its entry of `skills_paths` it lies.
    pub depth: usize,
}

impl Skill {
    /// Its text as a model gets it, with where its other files are.
    pub fn instructions(&self) -> String {
        let folder = self.folder.display().to_string();
        let body = self.body.replace(FOLDER_VARIABLE, &folder);
        let files = self.other_files().take(MAX_NAMED_FILES).join(", ");
        if files.is_empty() {
            return format!("[Its folder is {folder}]\n{body}");
        }
        format!("[Its folder is {folder}, with: {files}]\n{body}")
    }

    /// As seen from its folder, the shallowest first.
    fn other_files(&self) -> impl Iterator<Item = String> {
        let is_outside =
            |folder: &Folder| !files::real_path(&folder.path).starts_with(&self.folder);
        let folders = tree::folders(&self.folder, is_outside).into_iter();
        let paths = folders
            .filter(move |it| !is_outside(it))
            .flat_map(|it| it.entries);
        paths.filter(|path| path.is_file()).filter_map(|path| {
            let name = path.strip_prefix(&self.folder).ok()?.to_string_lossy();
            (!name.eq_ignore_ascii_case(SKILL_MANIFEST)).then(|| text::one_line(&name))
        })
    }

    /// Collections put one skill in each plugin that needs it.
    fn is_copy_of(&self, other: &Self) -> bool {
        self.description == other.description && self.body == other.body
    }
}

/// A list of skills that any number of agents and runs can hold without a copy.
pub type Skills = Arc<[Arc<Skill>]>;

/// Reads each path once, however many agents name it.
#[derive(Default)]
pub struct Finder {
    /// The skills at each path, with their manifests.
    by_path: HashMap<PathBuf, Vec<(PathBuf, Arc<Skill>)>>,
    by_list: HashMap<Vec<PathBuf>, Skills>,
}

impl Finder {
    /// The skills at `paths`, each a skill folder or a folder with skills at any depth.
    pub fn discover(&mut self, paths: &[PathBuf], problems: &mut Vec<Problem>) -> Skills {
        if let Some(known) = self.by_list.get(paths) {
            return known.clone();
        }
        let skills = self.discover_some(paths, |_| true, problems);
        self.by_list.insert(paths.to_vec(), skills.clone());
        skills
    }

    /// The wanted ones of the skills at `paths`. The first of a name wins.
    pub fn discover_some(
        &mut self,
        paths: &[PathBuf],
        is_wanted: impl Fn(&Skill) -> bool,
        problems: &mut Vec<Problem>,
    ) -> Skills {
        for path in paths {
            if !self.by_path.contains_key(path) {
                self.by_path.insert(path.clone(), read_all(path, problems));
            }
        }

        let mut skills = Vec::new();
        let mut by_name: HashMap<&str, (&PathBuf, &Skill)> = HashMap::new();
        for path in paths {
            for (manifest, skill) in self.by_path[path].iter().filter(|(_, it)| is_wanted(it)) {
                match by_name.get(skill.name.as_str()) {
                    // One at an earlier path is taken to be meant as a replacement.
                    Some((place, known)) if *place != path || skill.is_copy_of(known) => {}
                    Some(_) => {
                        let message = format!(
                            "another skill is called `{}`, so this one is skipped. Rename it.",
                            skill.name
                        );
                        problems.push(Problem::skip(manifest, message));
                    }
                    None => {
                        by_name.insert(&skill.name, (path, skill));
                        skills.push(skill.clone());
                    }
                }
            }
        }
        skills.into()
    }
}

fn read_all(path: &Path, problems: &mut Vec<Problem>) -> Vec<(PathBuf, Arc<Skill>)> {
    let mut skills = Vec::new();
    for (manifest, depth) in manifests_at(path) {
        match read(&manifest, depth) {
            Ok(skill) => skills.push((manifest, Arc::new(skill))),
            Err(found) => problems.extend(found),
        }
    }
    skills
}

/// The real folder of each skill at `path`, whether or not it can be loaded.
pub fn folders_at(path: &Path) -> Vec<PathBuf> {
    let manifests = manifests_at(path);
    let folders = manifests.iter().filter_map(|(file, _)| file.parent());
    folders.map(files::real_path).collect()
}

/// Each manifest with its depth. `path` is a manifest, or a folder that has any below it.
fn manifests_at(path: &Path) -> Vec<(PathBuf, usize)> {
    if path.is_file() {
        return vec![(path.to_owned(), 0)];
    }
    let is_skill = |folder: &Folder| folder.entry(SKILL_MANIFEST).is_some();
    let manifest = |folder: Folder| Some((folder.entry(SKILL_MANIFEST)?.clone(), folder.depth));
    let folders = tree::folders(path, is_skill);
    folders.into_iter().filter_map(manifest).collect()
}

fn read(manifest: &Path, depth: usize) -> Result<Skill, Vec<Problem>> {
    let file = config::skill_file(manifest)?;
    let folder = manifest.parent().unwrap_or(manifest);
    let folder_name = folder.file_name().unwrap_or_default().to_string_lossy();
    let name = file.name.as_deref().unwrap_or(&folder_name);

    let name = text::clip(&text::one_line(name), MAX_NAME_CHARS);
    let description = text::clip(&text::one_line(&file.description), MAX_DESCRIPTION_CHARS);
    if name.is_empty() || description.is_empty() {
        let message = "needs a `name` and a `description`. This skill is skipped.";
        return Err(vec![Problem::skip(manifest, message)]);
    }
    Ok(Skill {
        name,
        description,
        body: file.body,
        folder: files::real_path(folder),
        is_manual: file.is_manual,
        depth,
    })
}
