//! Requests from this process itself: the terminal, `eval` and the Rust API. Whoever makes them is an owner.

use super::Engine;
use crate::{
    domain::{
        approval::Verdict,
        identity::{Address, Person, Place},
        ids::RunId,
        outbox::OutboxItem,
        request::{Mode, Request},
        run::Status,
    },
    store::StoreError,
    util::files::MIB,
};

pub const MAX_PROMPT_BYTES: u64 = 10 * MIB;

/// How a request ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Answer {
    /// The answer, followed by those of any background runs. After a failure, the reason.
    pub text: String,
    /// Whether it is a whole answer.
    pub status: Status,
    /// The root of the request's tree of runs.
    pub run: RunId,
}

pub fn local_owner() -> Person {
    Person::local("owner")
}

/// Stops a conversation's work when nobody waits for it any more.
struct Attending<'a>(&'a Engine, Address);

impl Drop for Attending<'_> {
    fn drop(&mut self) {
        self.0.cancel(&local_owner(), self.1, None);
    }
}

impl Engine {
    /// A request in a fresh conversation, or what is wrong with it.
    pub fn local_request(&self, agent: Option<&str>, prompt: &str) -> Result<Request, String> {
        if prompt.trim().is_empty() {
            return Err("The prompt is empty. Say what you want.".to_owned());
        } else if prompt.len() as u64 > MAX_PROMPT_BYTES {
            return Err(
                "The prompt is over the limit of 10 MiB. Put the text in the workspace and name the file.".to_owned()
            );
        }
        let agent = agent
            .map(|name| self.config().agent(name).map(|agent| agent.name.clone()))
            .transpose()?;
        let mode = if agent.is_some() {
            Mode::Aside
        } else {
            Mode::Talk
        };
        Ok(Request {
            agent,
            ..Request::new(
                local_owner(),
                Place::terminal(),
                mode,
                prompt.trim().to_owned(),
            )
        })
    }

    /// Waits for the request and its background runs, giving every approval the same verdict.
    pub async fn converse(
        &self,
        request: Request,
        verdict: Verdict,
        on_item: impl Fn(&OutboxItem),
    ) -> Result<Answer, String> {
        let Attending(_, address) = &Attending(self, request.place.address);
        let (asked, mut answers) = (self.submit(request, Vec::new()).await?, Vec::new());
        while let Some(item) = self.take_outbox_item(*address, true).await? {
            on_item(&item);
            match item {
                OutboxItem::Approval {
                    id, verdict: None, ..
                } => drop(self.decide(&local_owner(), id, verdict).await?),
                OutboxItem::Answer {
                    turn,
                    run,
                    status,
                    text,
                    ..
                } if Some(turn) == asked => {
                    answers.insert(0, Answer { text, status, run });
                }
                OutboxItem::Answer {
                    run, status, text, ..
                } => answers.push(Answer { text, status, run }),
                _ => {}
            }
        }
        let join = |all: Answer, next: Answer| Answer {
            text: format!("{}\n\n{}", all.text, next.text),
            status: if all.status == Status::Done && next.status != Status::Done {
                Status::Partial
            } else {
                all.status
            },
            run: all.run,
        };
        answers
            .into_iter()
            .reduce(join)
            .ok_or_else(|| "The request was not taken up.".to_owned())
    }

    /// The next mail for a terminal. With `until_idle`, None once it has no turn left; otherwise this waits.
    pub async fn take_outbox_item(
        &self,
        address: Address,
        until_idle: bool,
    ) -> Result<Option<OutboxItem>, StoreError> {
        let mut failure = self.store_failure.subscribe();
        let next = self.store.until(move |db| {
            // In this order, because a turn's answer is posted as it ends.
            let idle = until_idle && db.count_open(address)? == 0;
            Ok(db
                .next_outbox_item(address)?
                .map(Some)
                .or(idle.then_some(None)))
        });
        let failed = async { failure.wait_for(Option::is_some).await.ok()?.clone() };
        let found = tokio::select! {
            found = next => found?,
            Some(error) = failed => return Err(error),
        };
        let Some((id, item)) = found else {
            return Ok(None);
        };
        // Not awaited, so that a cancelled caller cannot lose what it has taken.
        self.store.write_behind(move |db| db.delivered(id, &[]));
        Ok(Some(item))
    }
}
