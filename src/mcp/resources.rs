//! A server's resources, as lines for a model.

use std::time::Duration;

use serde_json::Value;

use super::{
    failure::{self, RequestError},
    output::Output,
    session::Session,
};
use crate::util::text;

const MAX_DESCRIPTION_CHARS: usize = 200;

/// A line for each resource, and for each template of one.
pub async fn list(session: &Session, patience: Duration) -> Result<Output, RequestError> {
    let fixed = session.pages("resources/list", patience).await;
    let templates = session.pages("resources/templates/list", patience).await;
    // Many servers answer only one of the two.
    let (fixed, templates) = match (fixed, templates) {
        (Ok(fixed), Err(RequestError::Refused(_))) => (fixed, Vec::new()),
        (Err(RequestError::Refused(_)), Ok(templates)) => (Vec::new(), templates),
        (fixed, templates) => (fixed?, templates?),
    };
    let mut texts = lines(&fixed, "resources");
    let templates = lines(&templates, "resourceTemplates");
    if !templates.is_empty() {
        texts.push("In these, fill in what is in braces:".to_owned());
        texts.extend(templates);
    }
    let has_links = !texts.is_empty();
    if !has_links {
        texts.push("There are no resources.".to_owned());
    }
    Ok(Output {
        texts,
        has_links,
        ..Output::default()
    })
}

fn lines(pages: &[Value], key: &str) -> Vec<String> {
    let entries = pages.iter().filter_map(|page| page[key].as_array());
    entries.flatten().filter_map(describe).collect()
}

/// `uri (name: description)`, for a resource, a template or a link.
pub fn describe(entry: &Value) -> Option<String> {
    let uri = entry["uri"].as_str().or(entry["uriTemplate"].as_str())?;
    let name = entry["title"].as_str().or(entry["name"].as_str());
    let about = match (name, entry["description"].as_str()) {
        (Some(name), Some(description)) => format!("{name}: {description}"),
        (Some(only), None) | (None, Some(only)) => only.to_owned(),
        (None, None) => return Some(uri.to_owned()),
    };
    let about = text::one_line(&failure::excerpt(&about, MAX_DESCRIPTION_CHARS));
    Some(format!("{uri} ({about})"))
}
