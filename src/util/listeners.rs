//! Callbacks that all hear the same news.

use std::sync::Arc;

use parking_lot::RwLock;

type Listener<T> = Arc<dyn Fn(&T) + Send + Sync>;

/// Calls its listeners in place, so that there is no queue to overflow and no order to lose.
///
/// A listener must neither join nor leave while it is being called. Clones share their listeners.
pub struct Listeners<T>(Arc<RwLock<Vec<Listener<T>>>>);

impl<T: 'static> Listeners<T> {
    /// Adds a listener for good.
    pub fn add(&self, listener: impl Fn(&T) + Send + Sync + 'static) {
        self.0.write().push(Arc::new(listener));
    }

    /// Adds a listener until the subscription is dropped.
    pub fn subscribe(&self, listener: impl Fn(&T) + Send + Sync + 'static) -> Subscription {
        let listener: Listener<T> = Arc::new(listener);
        self.0.write().push(listener.clone());

        let listeners = self.0.clone();
        let leave = move || {
            let mut listeners = listeners.write();
            listeners.retain(|other| !Arc::ptr_eq(other, &listener));
        };
        Subscription {
            leave: Box::new(leave),
        }
    }

    /// Calls every listener, in the order that they joined.
    pub fn tell(&self, news: &T) {
        for listener in self.0.read().iter() {
            listener(news);
        }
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

/// Keeps a listener listening. Once it is dropped, the listener is not called again.
#[must_use = "the listener leaves when this is dropped"]
pub struct Subscription {
    leave: Box<dyn Fn() + Send + Sync>,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        (self.leave)();
    }
}

#[cfg(test)]
mod tests {
    use parking_lot::Mutex;

    use super::*;

    #[test]
    fn a_listener_leaves_with_its_subscription_and_the_others_stay() {
        let listeners = Listeners::<u8>::default();
        let heard = Arc::new(Mutex::new(Vec::new()));
        let listen_as = |name: char| {
            let heard = heard.clone();
            listeners.subscribe(move |news| heard.lock().push((name, *news)))
        };
        let first = listen_as('a');
        let _second = listen_as('b');

        listeners.tell(&1);
        drop(first);
        listeners.tell(&2);

        assert_eq!(*heard.lock(), [('a', 1), ('b', 1), ('b', 2)]);
    }
}
