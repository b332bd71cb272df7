//! What to say of a host's cache.

use crate::{
    domain::model_request::{Cached, Ending, ModelRequest},
    frontends::http::console::widgets::figures,
};

/// The cached part of these requests' prompts, as far as that is known. "~" marks an estimate.
pub fn share<'a>(requests: impl IntoIterator<Item = &'a ModelRequest>) -> Option<String> {
    let mut cached = 0;
    let mut whole = 0;
    let mut is_estimate = false;
    for request in requests {
        if let Some(tokens) = request.cached().tokens() {
            cached += tokens;
            whole += request.usage.prompt_tokens;
        }
        is_estimate |= matches!(request.cached(), Cached::Estimated(_));
    }
    if whole == 0 {
        return None;
    }
    let mark = if is_estimate { "~" } else { "" };
    Some(format!("{mark}{}", figures::share(cached, whole)))
}

/// Why the cache held what it did, in a sentence. None if there is nothing to go by.
pub fn reason(request: &ModelRequest) -> Option<String> {
    let reason = match (&request.ending, request.cached()) {
        (Ending::Failed(why), _) => why.clone(),
        (Ending::Stopped, _) => "It was stopped before the reply was whole.".to_owned(),
        (Ending::Answered, Cached::LostByLoading) => {
            "The model had to be loaded, so its cache was empty.".to_owned()
        }
        (Ending::Answered, cached) => comparison(request, cached)?,
    };
    Some(reason)
}

fn comparison(request: &ModelRequest, cached: Cached) -> Option<String> {
    let overlap = request.overlap.as_ref()?;
    let other = if overlap.others_between {
        "an earlier prompt"
    } else {
        "the one before"
    };
    if request.has_lost_cache() {
        let shared = overlap.percent;
        return Some(format!(
            "The host had lost its cache: {shared}% was as in {other}."
        ));
    }
    let mut sentence = match &overlap.differs_in {
        Some(part) => format!("It first differed from {other} at {part}."),
        None => format!("It only added to {other}."),
    };
    if overlap.others_between && matches!(cached, Cached::Estimated(_)) {
        sentence.push_str(" A host that keeps only one prompt had lost that.");
    }
    Some(sentence)
}

/// Where the figure comes from.
pub fn source(cached: Cached) -> &'static str {
    match cached {
        Cached::Counted(_) => "The host counted the cached tokens.",
        Cached::Estimated(_) => {
            "The host gave no count, so the figure is how much the two prompts share."
        }
        Cached::LostByLoading => "Loading empties a host's cache.",
        Cached::Unknown => "The host gave no count, and there is no prompt to compare with.",
    }
}
