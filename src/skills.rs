//! Finds skills in the Agent Skills format: a folder with a SKILL.md.

use std::path::{Path, PathBuf};

use crate::{
    config::{self, Problem},
    util::{files, text},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub body: String,
    pub folder: PathBuf,
}

/// The skills at `paths`, each a skill folder or a folder of them. The first of a name wins.
pub fn discover(paths: &[PathBuf], problems: &mut Vec<Problem>) -> Vec<Skill> {
    let mut skills: Vec<Skill> = Vec::new();
    let manifests = |path: &PathBuf| match manifest(path) {
        Some(file) => vec![file],
        None if path.is_file() => vec![path.clone()],
        None => files::entries(path)
            .iter()
            .filter_map(|folder| manifest(folder))
            .collect(),
    };
    for file in paths.iter().flat_map(manifests) {
        match read(&file) {
            Ok(skill) if skills.contains(&skill) => {}
            Ok(skill) if skills.iter().any(|known| known.name == skill.name) => {
                problems.push(Problem::skip(
                    &file,
                    format!(
                        "another skill is called `{}`, so this one is skipped. Rename it.",
                        skill.name
                    ),
                ));
            }
            Ok(skill) => skills.push(skill),
            Err(found) => problems.extend(found),
        }
    }
    skills
}

fn manifest(folder: &Path) -> Option<PathBuf> {
    files::entries(folder).into_iter().find(|path| {
        path.file_name()
            .is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
    })
}

fn read(file: &Path) -> Result<Skill, Vec<Problem>> {
    let (name, description, body) = config::skill_file(file)?;
    let folder = file.parent().unwrap_or(file);
    let name = name.unwrap_or_else(|| {
        folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    });
    // The format's own limits. Both stand in every prompt.
    let (name, description) = (
        text::clip(&text::one_line(&name), 64),
        text::clip(&text::one_line(&description), 1024),
    );
    if name.is_empty() || description.is_empty() {
        return Err(vec![Problem::skip(
            file,
            "needs a `name` and a `description`. This skill is skipped.",
        )]);
    }
    Ok(Skill {
        name,
        description,
        body,
        folder: files::real_path(folder),
    })
}
