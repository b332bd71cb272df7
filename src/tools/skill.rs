//! `Skill`: loads a skill's text, or a file that comes with it.

use async_trait::async_trait;

use super::{Call, Intent, Tool, ToolError, ToolResult, spec};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    skills::Skill,
    util::{files, text},
};

pub struct LoadSkill(pub Vec<Skill>);

impl LoadSkill {
    fn find(&self, call: &Call) -> Result<&Skill, String> {
        let name = call.text("name");
        let found = self
            .0
            .iter()
            .find(|skill| text::folded(&skill.name) == text::folded(name));
        found.ok_or_else(|| {
            format!(
                "There is no such skill. {}",
                text::suggest(name, self.0.iter().map(|skill| &skill.name))
            )
        })
    }
}

#[async_trait]
impl Tool for LoadSkill {
    fn spec(&self) -> ToolSpec {
        spec(
            tool_names::SKILL,
            "Load a skill's instructions, or a file that they mention.",
            &["name", "file?"],
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        Ok(Intent::new(Effect::Read, &self.find(call)?.name))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let (skill, file) = (self.find(call)?, call.text("file"));
        if file.is_empty() {
            return Ok(skill.body.clone().into());
        }
        let path = files::real_path(&skill.folder.join(file));
        let sealed = call
            .context
            .config
            .sealed
            .iter()
            .any(|sealed| path.starts_with(sealed) && !skill.folder.starts_with(sealed));
        if sealed || !path.starts_with(&skill.folder) {
            return Err(format!("{file} is outside this skill's folder.").into());
        }
        let text = tokio::task::spawn_blocking(move || files::read_text(&path))
            .await
            .unwrap_or_else(|error| Err(error.into()));
        Ok(text
            .map_err(|error| {
                format!("{file} cannot be read: {error}. Leave out `file` for the skill itself.")
            })?
            .into())
    }
}
