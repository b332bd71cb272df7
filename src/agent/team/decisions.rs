//! Decisions that models have made, so that a repeated command asks them nothing.

use std::{
    collections::VecDeque,
    hash::{BuildHasher, RandomState},
};

use parking_lot::Mutex;
use serde_json::Value;

use crate::{config::Model, domain::message::Prompt};

const MAX_KEPT: usize = 2000;

/// The latest decisions, each by the hash of its model and its prompt.
#[derive(Default)]
pub struct Decisions {
    hasher: RandomState,
    kept: Mutex<VecDeque<(u64, Value)>>,
}

impl Decisions {
    pub fn get(&self, model: &Model, prompt: &Prompt) -> Option<Value> {
        let key = self.key(model, prompt);
        let kept = self.kept.lock();
        kept.iter()
            .find(|(other, _)| *other == key)
            .map(|(_, decision)| decision.clone())
    }

    pub fn keep(&self, model: &Model, prompt: &Prompt, decision: Value) {
        let key = self.key(model, prompt);
        let mut kept = self.kept.lock();
        kept.push_front((key, decision));
        kept.truncate(MAX_KEPT);
    }

    /// For when a person has taken an answer back, and so may have met a wrong one.
    pub fn forget(&self) {
        self.kept.lock().clear();
    }

    fn key(&self, model: &Model, prompt: &Prompt) -> u64 {
        self.hasher.hash_one((
            &model.name,
            &model.base_url,
            &prompt.messages,
            &prompt.schema,
        ))
    }
}
