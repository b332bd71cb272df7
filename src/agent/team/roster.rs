//! An agent's subagents or skills, of which its fixed prompt names only as many as fit.

use std::sync::Arc;

use itertools::Itertools;
use tracing::warn;

use crate::{
    config::Agent,
    documents::{self, ShortText},
    skills::Skill,
};

/// Each list may take an eighth of the window, at about four bytes a token.
const WINDOW_TOKENS_PER_BYTE: usize = 2;

/// Something that a model chooses by its description.
pub trait Described {
    fn text(&self) -> ShortText<'_>;
    /// The shallower, the surer it is that the owner picked it. Those of depth 0 are always listed.
    fn depth(&self) -> usize;
}

impl Described for Agent {
    fn text(&self) -> ShortText<'_> {
        ShortText {
            name: &self.name,
            description: &self.description,
            body: &self.prompt,
        }
    }

    fn depth(&self) -> usize {
        self.depth
    }
}

impl Described for Skill {
    fn text(&self) -> ShortText<'_> {
        ShortText {
            name: &self.name,
            description: &self.description,
            body: &self.body,
        }
    }

    fn depth(&self) -> usize {
        1 + self.depth
    }
}

/// All that an agent may choose from. A depth is listed whole or not at all, since the first few
/// of a collection are no likelier to be wanted than the rest.
pub struct Roster<T> {
    pub all: Vec<Arc<T>>,
    deepest_listed: usize,
}

impl<T: Described> Roster<T> {
    /// For a model whose window has this many tokens.
    pub fn new(all: Vec<Arc<T>>, window: usize) -> Self {
        let size = |text: ShortText| text.name.len() + text.description.len();
        let sizes = all.iter().map(|it| (it.depth(), size(it.text())));
        let mut deepest_listed = 0;
        let mut bytes = 0;
        for (depth, size) in sizes.into_grouping_map().sum().into_iter().sorted() {
            bytes += size;
            if bytes <= window / WINDOW_TOKENS_PER_BYTE {
                deepest_listed = depth;
            }
        }
        Self {
            all,
            deepest_listed,
        }
    }

    /// Those that the fixed prompt names.
    pub fn listed(&self) -> impl Iterator<Item = &Arc<T>> {
        self.all.iter().filter(|it| self.is_listed(it))
    }

    pub fn is_listed(&self, one: &T) -> bool {
        one.depth() <= self.deepest_listed
    }

    pub fn has_unlisted(&self) -> bool {
        self.unlisted().next().is_some()
    }

    pub fn unlisted(&self) -> impl Iterator<Item = &Arc<T>> {
        self.all.iter().filter(|it| !self.is_listed(it))
    }

    /// The unlisted ones that fit these words best.
    pub fn search(&self, words: &str, limit: u32) -> Vec<Arc<T>> {
        let unlisted: Vec<_> = self.unlisted().collect();
        if unlisted.is_empty() {
            return Vec::new();
        }
        let texts: Vec<_> = unlisted.iter().map(|it| it.text()).collect();
        match documents::best_described(&texts, words, limit) {
            Ok(best) => best.into_iter().map(|it| unlisted[it].clone()).collect(),
            Err(error) => {
                warn!("The search among descriptions failed: {error}");
                Vec::new()
            }
        }
    }
}
