//! `Skill`: loads a skill's text, or a file that comes with it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Call, Context, Intent, Tool, ToolError, ToolResult, paths::ResolvedPath, reach, spec_of,
};
use crate::{
    domain::{effect::Effect, message::ToolSpec, tool_names},
    skills::{Skill, Skills},
    util::{files, text},
};

/// Loads one of the skills that the agent has.
pub struct LoadSkill(pub Skills);

#[derive(Deserialize, JsonSchema)]
struct Arguments {
    name: String,
    #[serde(default)]
    file: String,
}

#[async_trait]
impl Tool for LoadSkill {
    fn spec(&self) -> ToolSpec {
        spec_of::<Arguments>(
            tool_names::SKILL,
            "Load a skill's instructions, or a file that they mention.",
        )
    }

    fn intent(&self, call: &Call) -> Result<Intent, ToolError> {
        let Arguments { name, .. } = call.parse()?;
        Ok(Intent::new(Effect::Read, &self.find(&name)?.name))
    }

    async fn run(&self, call: &Call) -> ToolResult {
        let Arguments { name, file } = call.parse()?;
        let skill = self.find(&name)?;
        if file.is_empty() {
            return Ok(skill.instructions().into());
        }
        let (skill, context) = (skill.clone(), call.context.clone());
        files::off_thread(move || read_file(&context, &skill, &file)).await
    }
}

fn read_file(context: &Context, skill: &Skill, file: &str) -> ToolResult {
    let path = files::real_path(&skill.folder.join(file));
    if !belongs_to(skill, &path, &context.config.sealed) {
        return Err(format!("{file} is outside this skill's folder.").into());
    }
    let target = ResolvedPath::follow(context, &skill.folder.join(file))?.target();
    if reach::barrier(context, tool_names::SKILL, None, &target).is_some() {
        return Err(ToolError::Denied(
            "The owner's settings keep that file closed.",
        ));
    }
    let text = files::read_text(&path).map_err(|error| {
        format!("{file} cannot be read: {error}. Leave out `file` for the skill itself.")
    })?;
    Ok(text.into())
}

impl LoadSkill {
    fn find(&self, name: &str) -> Result<&Arc<Skill>, String> {
        let skills = &self.0;
        let wanted = text::folded(name);
        let found = skills
            .iter()
            .find(|skill| text::folded(&skill.name) == wanted);
        found.ok_or_else(|| {
            let advice = text::suggest(name, skills.iter().map(|skill| &skill.name));
            format!("There is no such skill. {advice}")
        })
    }
}

/// A skill may itself lie in a sealed folder. What is sealed within the skill stays so.
fn belongs_to(skill: &Skill, path: &Path, sealed: &[PathBuf]) -> bool {
    let hides = |sealed: &PathBuf| path.starts_with(sealed) && !skill.folder.starts_with(sealed);
    path.starts_with(&skill.folder) && !sealed.iter().any(hides)
}
