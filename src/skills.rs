//! Finds skills in the Agent Skills format: a folder with a SKILL.md.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use crate::{
    config::{self, Problem},
    util::{files, text},
};

const MANIFEST: &str = "SKILL.md";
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
    /// The skills at `paths`, each a skill folder or a folder of them. The first of a name wins.
    pub fn discover(&mut self, paths: &[PathBuf], problems: &mut Vec<Problem>) -> Skills {
        if let Some(known) = self.by_list.get(paths) {
            return known.clone();
        }
        for path in paths {
            if !self.by_path.contains_key(path) {
                self.by_path.insert(path.clone(), read_all(path, problems));
            }
        }

        let mut skills = Vec::new();
        let mut by_name = HashMap::new();
        for (manifest, skill) in paths.iter().flat_map(|path| &self.by_path[path]) {
            match by_name.get(&skill.name) {
                // Two paths may lead to one skill.
                Some(known) if *known == skill => {}
                Some(_) => {
                    let message = format!(
                        "another skill is called `{}`, so this one is skipped. Rename it.",
                        skill.name
                    );
                    problems.push(Problem::skip(manifest, message));
                }
                None => {
                    by_name.insert(&skill.name, skill);
                    skills.push(skill.clone());
                }
            }
        }
        let skills = Skills::from(skills);
        self.by_list.insert(paths.to_vec(), skills.clone());
        skills
    }
}

fn read_all(path: &Path, problems: &mut Vec<Problem>) -> Vec<(PathBuf, Arc<Skill>)> {
    let mut skills = Vec::new();
    for manifest in manifests_at(path) {
        match read(&manifest) {
            Ok(skill) => skills.push((manifest, Arc::new(skill))),
            Err(found) => problems.extend(found),
        }
    }
    skills
}

/// The real folder of each skill at `path`, whether or not it can be loaded.
pub fn folders_at(path: &Path) -> Vec<PathBuf> {
    let manifests = manifests_at(path);
    let folders = manifests.iter().filter_map(|manifest| manifest.parent());
    folders.map(files::real_path).collect()
}

/// `path` is a skill's folder, its manifest, or a folder of skills.
fn manifests_at(path: &Path) -> Vec<PathBuf> {
    if let Some(manifest) = manifest_in(path) {
        return vec![manifest];
    }
    if path.is_file() {
        return vec![path.to_owned()];
    }
    files::entries(path)
        .iter()
        .filter_map(|folder| manifest_in(folder))
        .collect()
}

fn manifest_in(folder: &Path) -> Option<PathBuf> {
    files::entries(folder).into_iter().find(|path| {
        let name = path.file_name().unwrap_or_default();
        name.eq_ignore_ascii_case(MANIFEST)
    })
}

fn read(manifest: &Path) -> Result<Skill, Vec<Problem>> {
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
    })
}
