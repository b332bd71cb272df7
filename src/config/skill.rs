//! The SKILL.md of one skill.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{markdown::MarkdownFile, problem::Problem, read::UnknownKeys};

const SKIPPED: &str = "This skill is skipped.";

/// A SKILL.md as it is written.
pub struct SkillFile {
    pub name: Option<String>,
    pub description: String,
    pub body: String,
}

/// Other fields, `allowed-tools` too, mean nothing here.
#[derive(Deserialize, JsonSchema)]
struct FrontMatter {
    name: Option<String>,
    description: String,
}

/// The skill at `path`, or why it is skipped.
pub fn skill_file(path: &Path) -> Result<SkillFile, Vec<Problem>> {
    let file = MarkdownFile::read(path, SKIPPED).map_err(|problem| vec![problem])?;
    let fields = file
        .source
        .optional(SKIPPED, || file.fields(UnknownKeys::Refuse));
    let Some(FrontMatter { name, description }) = fields else {
        return Err(file.source.take_problems());
    };
    Ok(SkillFile {
        name,
        description,
        body: file.body,
    })
}
