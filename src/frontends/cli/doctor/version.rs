//! What an old Ollama cannot do for a model.

use super::finding::Finding::{self, Note};
use crate::{
    config::{Model, Think},
    model::{Abilities, Host},
};

/// Before it, a schema is dropped for a thinking model that is told not to think.
const KEEPS_SCHEMAS: [u32; 3] = [0, 31, 2];
/// Before it, any other request takes the place of a conversation's cached prompt.
const KEEPS_PROMPTS: [u32; 3] = [0, 30, 0];
const FIX: &str = "Update Ollama to 0.31.2 or newer.";

/// Nothing if the host is new enough, or does not tell.
pub async fn shortfalls(host: &Host, model: &Model, abilities: &Abilities) -> Vec<Finding> {
    let Ok(Some(version)) = host.version(model).await else {
        return Vec::new();
    };
    let Some(numbers) = numbers(&version).filter(|_| !model.is_in_the_cloud()) else {
        return Vec::new();
    };
    let name = &model.name;
    let mut findings = Vec::new();
    if numbers < KEEPS_SCHEMAS && depends_on_the_version(abilities) {
        findings.push(Note(format!(
            "Ollama {version} is too old to hold {name} to a schema, which guided mode and the \
             checks of answers need. {FIX}"
        )));
    }
    if numbers < KEEPS_PROMPTS {
        findings.push(Note(format!(
            "Ollama {version} caches only one prompt of {name}, so a conversation is read again \
             after each subagent. {FIX}"
        )));
    }
    findings
}

fn depends_on_the_version(abilities: &Abilities) -> bool {
    let can_stop = abilities.thinking_level(Think::Off) == Some(&false.into());
    abilities.can_think() && can_stop && !abilities.family.always_gets_schemas
}

/// None for a build from source, which calls itself 0.0.0.
fn numbers(version: &str) -> Option<[u32; 3]> {
    let mut parts = version.split(['.', '-', '+']).map(|part| part.parse().ok());
    let numbers = [parts.next()??, parts.next()??, parts.next()??];
    (numbers != [0; 3]).then_some(numbers)
}
