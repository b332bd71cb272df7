//! The SKILL.md of one skill.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::config::{
    problem::Problem,
    syntax::{markdown::MarkdownFile, read::UnknownKeys},
};

/// The file that makes a folder a skill.
pub const SKILL_MANIFEST: &str = "SKILL.md";
const SKIPPED: &str = "This skill is skipped.";

/// A SKILL.md as it is written.
pub struct SkillFile {
    pub name: Option<String>,
    pub description: String,
    pub body: String,
    /// `disable-model-invocation`: no model may choose to load it.
    pub is_manual: bool,
}

/// Other fields, `allowed-tools` too, mean nothing here.
#[derive(Deserialize, JsonSchema)]
struct FrontMatter {
    name: Option<String>,
    description: String,
    #[serde(default)]
    disable_model_invocation: bool,
}

/// The skill at `path`, or why it is skipped.
pub fn skill_file(path: &Path) -> Result<SkillFile, Vec<Problem>> {
    let file = MarkdownFile::read(path, SKIPPED).map_err(|problem| vec![problem])?;
    let fields = file
        .source
        .optional(SKIPPED, || file.fields(UnknownKeys::Refuse));
    let Some(fields): Option<FrontMatter> = fields else {
        return Err(file.source.take_problems());
    };
    Ok(SkillFile {
        name: fields.name,
        description: fields.description,
        body: file.body,
        is_manual: fields.disable_model_invocation,
    })
}
