//! Fills in the arguments that take a path: with the file that the words name, or with the folder
//! that the server was started on.

use itertools::Itertools;
use serde_json::{Map, Value};

use super::{Errand, action::Action, form, which};
use crate::{
    agent::context::prefetch::mentions::{self, Likelihood},
    config::Folder,
    tools::remote::naming,
    util::text::terms,
};

const PLACES: [&str; 4] = ["path", "dir", "directory", "folder"];

/// The one file that the words name.
pub(super) fn file_in(words: &str) -> Option<String> {
    let files = mentions::files(words).into_iter();
    let likely = files.filter(|file| file.likelihood >= Likelihood::Likely);
    likely.map(|file| file.name).exactly_one().ok()
}

pub(super) fn takes_a_file(action: &Action) -> bool {
    terms::of_text(action.name)
        .iter()
        .any(|word| word == "file")
        && form::fields(action)
            .any(|(_, field, is_required)| is_required && field["type"] == "string")
}

pub(super) fn fill_in(
    errand: &Errand,
    action: &Action,
    words: &str,
    arguments: &mut Map<String, Value>,
) {
    let folder = folder_of(errand, action);
    let mut open = Vec::new();
    for name in required_places(action) {
        let of_what = terms::words_of_name(name).remove(0);
        // `repo_path` is what `--repository` was given.
        match folder.filter(|folder| folder.flag.starts_with(&of_what)) {
            Some(folder) => {
                arguments.insert(name.clone(), folder.path.clone().into());
            }
            None if !arguments.contains_key(name) => open.push(name),
            None => {}
        }
    }
    let [name] = open[..] else { return };
    let names_no_other =
        || which::stems(words).is_subset(&(&errand.field_of_work() | &action.vocabulary));
    let value = if takes_a_file(action) {
        file_in(words)
    } else {
        let lists_it = naming::sounds_like_listing(&action.tool.spec.name) && names_no_other();
        folder.filter(|_| lists_it).map(|it| it.path.clone())
    };
    arguments.extend(value.map(|value| (name.clone(), value.into())));
}

fn required_places<'a>(action: &'a Action) -> impl Iterator<Item = &'a String> {
    form::fields(action).filter_map(|(name, field, is_required)| {
        let last_word = terms::words_of_name(name).pop()?;
        (is_required && field["type"] == "string" && PLACES.contains(&last_word.as_str()))
            .then_some(name)
    })
}

fn folder_of<'a>(errand: &Errand<'a>, action: &Action) -> Option<&'a Folder> {
    let mut servers = errand.attempt.agent.tools.servers.iter();
    let server = servers.find(|it| Some(&it.name) == action.tool.server.as_ref())?;
    server.folder.as_ref()
}
