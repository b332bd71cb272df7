//! Callbacks that all hear the same news.

use std::sync::Arc;

use parking_lot::RwLock;

type Listener<T> = Box<dyn Fn(&T) + Send + Sync>;

/// Calls its listeners in place, so that there is no queue to overflow and no order to lose.
pub struct Listeners<T>(Arc<RwLock<Vec<Listener<T>>>>);

impl<T> Listeners<T> {
    pub fn add(&self, listener: impl Fn(&T) + Send + Sync + 'static) {
        self.0.write().push(Box::new(listener));
    }

    pub fn tell(&self, news: &T) {
        self.0.read().iter().for_each(|listener| listener(news));
    }
}

impl<T> Default for Listeners<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Listeners<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
