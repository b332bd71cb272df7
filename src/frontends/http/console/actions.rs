//! From a posted form to what the engine is to do, and back to a page.

use std::collections::HashMap;

use axum::{
    Form,
    extract::{Path, State},
    http::{HeaderMap, header::REFERER},
    response::Redirect,
};
use tracing::info;
use url::{Position, Url};

use super::{Console, refusal::Refusal};
use crate::{
    domain::{
        approval::Verdict,
        ids::{ApprovalId, QuestionId, TurnId},
    },
    engine::{Choice, OwnerAction},
};

pub async fn act(
    State(console): State<Console>,
    Path(name): Path<String>,
    headers: HeaderMap,
    Form(fields): Form<HashMap<String, String>>,
) -> Result<Redirect, Refusal> {
    let action = read(&name, &fields).ok_or(Refusal::NotFound)?;
    // In a task of its own, since a browser that hangs up must not leave it half done.
    let done = tokio::spawn(async move { console.engine.act(action).await }).await;
    let done = done.map_err(|_| Refusal::Broken)?;
    let started = done.map_err(|why| Refusal::NotDone(why.to_string()))?;
    info!("An owner used `{name}` in the console.");
    Ok(Redirect::to(&match started {
        Some(turn) => format!("/requests/{turn}"),
        None => page_before(&headers).unwrap_or_else(|| "/".to_owned()),
    }))
}

fn read(name: &str, fields: &HashMap<String, String>) -> Option<OwnerAction> {
    let field = |name: &str| fields.get(name).filter(|it| !it.trim().is_empty()).cloned();
    let id = || field("id")?.parse::<i64>().ok();
    let decide = |verdict| Some(OwnerAction::Decide(ApprovalId(id()?), verdict));
    Some(match name {
        "approve" => decide(Verdict::Approve)?,
        "always" => decide(Verdict::Always)?,
        "deny" => decide(Verdict::Deny)?,
        "answer" => {
            let choice = match field("option") {
                Some(position) => Choice::Offered(position.parse().ok()?),
                None => Choice::Words(field("text").unwrap_or_default()),
            };
            OwnerAction::Answer(QuestionId(id()?), choice)
        }
        "stop" => OwnerAction::Stop(TurnId(id()?)),
        "retry" => OwnerAction::Retry(TurnId(id()?)),
        "teach" => OwnerAction::Teach(TurnId(id()?), field("agent")?),
        "forget" => OwnerAction::ForgetLesson(id()?),
        "cancel" => OwnerAction::CancelSchedule(id()?),
        "restart" => OwnerAction::RestartServer {
            owner: field("owner")?,
            name: field("server")?,
        },
        "reload" => OwnerAction::Reload,
        "pause" => OwnerAction::Pause(field("length")),
        "resume" => OwnerAction::Resume,
        "try" => OwnerAction::Try {
            agent: field("agent"),
            text: field("text").unwrap_or_default(),
        },
        _ => return None,
    })
}

/// Only its path and query, so that the way back never leads to another site.
fn page_before(headers: &HeaderMap) -> Option<String> {
    let address = Url::parse(headers.get(REFERER)?.to_str().ok()?).ok()?;
    let page = &address[Position::BeforePath..Position::AfterQuery];
    Some(format!("/{}", page.trim_start_matches(['/', '\\'])))
}
