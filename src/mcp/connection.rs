//! One life of a server: from the handshake to its end.

use std::{convert::Infallible, future::pending, time::Duration};

use rmcp::model::SubscriptionFilter;
use serde_json::json;
use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};

use super::{
    failure::{Failure, RequestError},
    handshake::{Client, Handshake},
    listing::Listing,
    login::Login,
    process::{GRACE, Process},
    requester::Nobody,
    session::Session,
};
use crate::{config, util::time};

const PING_TIMEOUT: Duration = Duration::from_secs(5);
const PAUSE_BEFORE_LISTENING_AGAIN: Duration = Duration::from_secs(5);

/// A server that is up.
pub struct Connection {
    pub session: Session,
    client: Client,
    process: Option<Process>,
}

impl Connection {
    pub async fn open(
        settings: &config::Server,
        login: Option<&Login>,
    ) -> Result<(Self, Listing), Failure> {
        let mut handshake = Handshake {
            settings,
            login,
            process: None,
        };
        let opening = Box::pin(Self::greet(&mut handshake));
        let mut failure = match timeout(settings.startup_timeout, opening).await {
            Ok(Ok(opened)) => return Ok(opened),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::from(format!(
                "it was not ready within {}. Raise `startup_timeout` if it is only slow.",
                time::short(settings.startup_timeout)
            )),
        };
        if let Some(process) = &mut handshake.process {
            failure.why += &process.last_words().await;
        }
        Err(failure)
    }

    async fn greet(handshake: &mut Handshake<'_>) -> Result<(Self, Listing), Failure> {
        let settings = handshake.settings;
        let client = handshake.perform().await?;
        let session = Session {
            peer: client.peer().clone(),
            info: client.peer_info().ok_or("it did not say what it is.")?,
            notices: client.service().notices.clone(),
        };
        // The caller's limit covers the whole start.
        let listing = match Listing::fetch(&session, settings, Duration::MAX).await {
            Ok(listing) => listing,
            Err(RequestError::Denied(denial)) => return Err(Failure::denied(denial, settings)),
            Err(error) => return Err(format!("it did not list its tools: it {error}.").into()),
        };
        let connection = Self {
            session,
            client,
            process: handshake.process.take(),
        };
        Ok((connection, listing))
    }

    /// Waits until the server is no use any more, and says why.
    pub async fn failure(&mut self, settings: &config::Server, suspect: &Notify) -> Failure {
        let exit = async {
            match &mut self.process {
                Some(process) => process.exit().await,
                None => pending().await,
            }
        };
        let mut failure = tokio::select! {
            biased;
            how = exit => Failure::from(how),
            failure = failed_check(&self.session, settings, suspect) => failure,
            never = listen_for_changes(&self.session) => match never {},
        };
        if let Some(process) = &mut self.process {
            failure.why += &process.last_words().await;
        }
        failure
    }

    pub async fn close(mut self) {
        let _ = self.client.close_with_timeout(GRACE).await;
        if let Some(process) = self.process {
            process.stop().await;
        }
    }
}

/// Checks on the server whenever it is suspect, until it fails a check.
async fn failed_check(session: &Session, settings: &config::Server, suspect: &Notify) -> Failure {
    let method = if session.is_stateless() {
        "tools/list"
    } else {
        "ping"
    };
    loop {
        suspect.notified().await;
        let answer = session.request(method, json!({}), PING_TIMEOUT, &Nobody);
        match answer.await {
            Ok(_) | Err(RequestError::Refused(_)) => {}
            Err(RequestError::Denied(denial)) => return Failure::denied(denial, settings),
            Err(_) => return "it stopped answering.".into(),
        }
    }
}

/// A stateless server tells of changes only to those who ask it to.
async fn listen_for_changes(session: &Session) -> Infallible {
    let tools = session.info.capabilities.tools.as_ref();
    let can_change = tools.is_some_and(|tools| tools.list_changed == Some(true));
    if !session.is_stateless() || !can_change {
        return pending().await;
    }
    let mut filter = SubscriptionFilter::new();
    filter.tools_list_changed = Some(true);
    loop {
        let subscription = session.peer.listen(filter.clone()).await;
        // Whatever changed while nobody listened was missed.
        session.notices.tools_changed();
        if let Ok(mut subscription) = subscription {
            while let Ok(Some(_)) = subscription.next().await {
                session.notices.tools_changed();
            }
        }
        sleep(PAUSE_BEFORE_LISTENING_AGAIN).await;
    }
}
