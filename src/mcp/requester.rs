//! The one who waits for a request: told how it goes, and asked when the server needs more.

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

/// Whoever a request is made for.
#[async_trait]
pub trait Requester: Sync {
    /// Is given a few words on how far the request has come.
    fn show_progress(&self, _text: &str) {}

    /// Answers the parameters of an `elicitation/create`.
    async fn elicit(&self, _question: &Value) -> Value {
        declined()
    }
}

/// For the requests that llamero makes by itself.
pub struct Nobody;

impl Requester for Nobody {}

pub fn declined() -> Value {
    json!({"action": "decline"})
}

/// A server's question, and the way back for its answer.
pub type Elicitation = (Value, oneshot::Sender<Value>);

/// The calls that are under way on one connection. A question does not say which it belongs to.
#[derive(Default)]
pub struct Calls(Mutex<Vec<mpsc::Sender<Elicitation>>>);

impl Calls {
    /// A call can be asked for as long as it holds this.
    pub fn join(&self) -> mpsc::Receiver<Elicitation> {
        let (sender, receiver) = mpsc::channel(1);
        let mut calls = self.0.lock();
        calls.retain(|call| !call.is_closed());
        calls.push(sender);
        receiver
    }

    /// Among several calls the question is declined, since the wrong person might get it.
    pub async fn ask(&self, question: Value) -> Value {
        let (sender, answer) = oneshot::channel();
        {
            let mut calls = self.0.lock();
            calls.retain(|call| !call.is_closed());
            if let [only] = &calls[..] {
                let _ = only.try_send((question, sender));
            } else {
                drop(sender);
            }
        }
        answer.await.unwrap_or_else(|_| declined())
    }
}
